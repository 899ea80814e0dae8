package snapshot

import (
	"cmp"
	"strconv"
)

// UIDs names the elements of one tab as one worker knows them. The worker's own
// IDs start again with each worker, so they never reach the model.
type UIDs struct {
	byID  map[string]string
	byUID map[string]string
}

// Render writes a new snapshot of the tab. Elements keep their uids, new ones
// are numbered on from *issued, and those that are gone are forgotten.
func (u *UIDs) Render(root Node, issued *int) string {
	known := u.byID
	u.byID, u.byUID = map[string]string{}, map[string]string{}
	return Render(root, func(id string) string {
		uid := cmp.Or(u.byID[id], known[id])
		if uid == "" {
			*issued++
			uid = "e" + strconv.Itoa(*issued)
		}
		u.byID[id], u.byUID[uid] = uid, id
		return uid
	})
}

// ID returns the worker's ID for a uid of the latest snapshot, or "".
func (u *UIDs) ID(uid string) string { return u.byUID[uid] }

// UID returns the uid for one of the worker's IDs, or "".
func (u *UIDs) UID(id string) string { return u.byID[id] }
