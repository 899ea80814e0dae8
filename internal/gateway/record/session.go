package record

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Session is what is recorded of a conversation, or of one restore or apply.
type Session struct {
	Version int    `json:"version"`
	Dir     string `json:"dir"`
	// Worktree is set if Dir is a private copy.
	Worktree *Worktree `json:"worktree,omitempty"`
	Runs     []Run     `json:"runs"`
	// Applied is set for an apply, and for what undoes one.
	Applied *applied `json:"applied,omitempty"`
}

// applied is a session whose worktree was brought home or taken back, and the Base to which an undo returns that.
type applied struct {
	Session string `json:"session"`
	Base    string `json:"base"`
}

// Run is a workspace before and after one message was answered. A restore or an apply is one with no message.
type Run struct {
	Message string    `json:"message"`
	Began   time.Time `json:"began"`
	// Before and After are trees. A run that could change nothing has neither, and one that is open lacks After.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Whole says that they have the files that git ignores, as those of version 1 do not.
	Whole bool `json:"whole,omitzero"`
	// Sub is where the workspace is in those trees. Every other relative path starts at the workspace.
	Sub string `json:"sub,omitempty"`
	// Head is the commit that was checked out when it began.
	Head string `json:"head,omitempty"`
	// Lost says why there is no record of a run that may have changed something, or of its end.
	Lost string `json:"lost,omitempty"`
	// Copies are the private ones that its changes need. Secrets are those of all the secrets that were there.
	Copies  []string `json:"copies,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	// Repositories has each of the workspace's while it is open, and then those in which it took something away.
	Repositories []Repository `json:"repositories,omitempty"`
	// Home is the same run in the project of which its workspace is a private copy.
	Home *Home `json:"home,omitempty"`

	// Edited are the files that its tools wrote. Unless it Commanded, any other change is someone else's.
	Edited    []string `json:"edited,omitempty"`
	Commanded bool     `json:"commanded,omitzero"`
	// Own are the files whose last change is known to be the run's. Any other may be the person's.
	Own []string `json:"own,omitempty"`
	// Unseen are the files that it changed and the trees do not show, such as those in a directory that is skipped.
	Unseen []string `json:"unseen,omitempty"`
	// Outside are the paths beyond the record that its commands are seen to have written. They are often no loss, as a cache's are not.
	Outside []string `json:"outside,omitempty"`
	// Cleared are the directories that it removed, and that a tool can rebuild.
	Cleared []string `json:"cleared,omitempty"`
	// Discarded are files whose uncommitted work it threw away.
	Discarded []string `json:"discarded,omitempty"`
	// Overlapped says that another run could change the same files meanwhile.
	Overlapped bool `json:"overlapped,omitzero"`
	// Crowded says the same of the rest of the repository, where only what it Discarded is then taken for its own.
	Crowded bool `json:"crowded,omitzero"`
	// Crashed says that its gateway died while it ran, and Late that its end was recorded some time after it.
	Crashed bool `json:"crashed,omitzero"`
	Late    bool `json:"late,omitzero"`
}

// Home is a worktree's run as the real project saw it. Its Edited are the files that changed there while the run could have done it.
type Home struct {
	Run
	// Dir is the project's top.
	Dir string `json:"dir"`
	// Reached says that the run is known to have gone there. Otherwise the changes are more likely the person's.
	Reached bool `json:"reached,omitzero"`
}

func (r Run) homeDir() string {
	if r.Home == nil {
		return ""
	}
	return r.Home.Dir
}

// owns reports whether a file's last change is known to be the run's.
func (r Run) owns(path string) bool {
	return r.Message == "" || among(r.Own, path) || !r.Whole && among(r.Edited, path)
}

// Open reports whether the run's end is yet to be recorded.
func (r Run) Open() bool { return r.Before != "" && r.After == "" && r.Lost == "" }

// Find returns the place of a message's run, or -1.
func (s Session) Find(message string) int {
	return slices.IndexFunc(s.Runs, func(r Run) bool { return r.Message == message })
}

var label = regexp.MustCompile(`^r-[0-9a-f]+$`)

// Label is a session's name in the record and in logs. OpenCode's ID cannot be had from it,
// and the store takes either.
func Label(session string) string {
	if label.MatchString(session) {
		return session
	}
	return "r-" + config.Key(session)
}

// Sessions is the part of a store that has files for each session: its record, its pictures, and a marker during a run.
type Sessions struct{ root root }

func (s *Sessions) file(session string) string {
	return s.root.path("sessions", Label(session)+".json")
}

// Get returns the zero value for one that is not recorded.
func (s *Sessions) Get(session string) (rec Session, err error) {
	data, err := os.ReadFile(s.file(session))
	if errors.Is(err, fs.ErrNotExist) {
		return rec, nil
	} else if err != nil || json.Unmarshal(data, &rec) != nil || rec.Version < 1 || rec.Version > formatVersion {
		return Session{}, problem.New(problem.DiffUnavailable, "%s is damaged, or is from a newer gateway; it is left as it is", s.file(session))
	}
	return rec, nil
}

// Update changes a session's record, which need not exist.
func (s *Sessions) Update(ctx context.Context, session string, change func(*Session)) error {
	unlock, err := s.root.lock(ctx, "sessions", (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()
	rec, err := s.Get(session)
	if err != nil {
		return err
	}
	change(&rec)
	rec.Version = formatVersion
	data, _ := json.Marshal(rec) // plain data
	return atomicfile.Write(s.file(session), data)
}

// KeepPicture stores a picture for as long as its session is recorded, and returns its path.
func (s *Sessions) KeepPicture(session, name string, picture []byte) (string, error) {
	path := s.root.path("pictures", Label(session), name)
	return path, errors.Join(os.MkdirAll(s.root.path("pictures", Label(session)), 0o700), atomicfile.Write(path, picture))
}

// Stored is a session with its label, and when it was last changed.
type Stored struct {
	Session
	Label   string
	Changed time.Time
}

// List returns all that can be read, the oldest first. Its error is for any other.
func (s *Sessions) List() (all []Stored, err error) {
	for _, f := range oldestFirst(s.root.path("sessions")) {
		if label, complete := strings.CutSuffix(f.Name(), ".json"); complete {
			rec, failure := s.Get(label)
			if err = errors.Join(err, failure); failure == nil {
				all = append(all, Stored{rec, label, f.ModTime()})
			}
		}
	}
	return all, err
}

// Forget takes back the Begin of a run that never began.
func (s *Sessions) Forget(ctx context.Context, session, message string) error {
	return s.Update(ctx, session, func(rec *Session) {
		rec.Runs = slices.DeleteFunc(rec.Runs, func(r Run) bool { return r.Message == message })
		s.unmark(session)
	})
}

// finish stores a run's end, and returns that. If another call came first, it returns that one's.
func (s *Sessions) finish(ctx context.Context, session string, run Run, activity Activity) (Run, error) {
	err := s.Update(ctx, session, func(rec *Session) {
		i, m := rec.Find(run.Message), readMarker(s.markerFile(session))
		switch {
		case i < 0:
		case rec.Runs[i].Open() || m.Message == run.Message:
			s.unmark(session)
			run.Overlapped, run.Crowded, run.Late = m.Overlapped, m.Crowded, !m.alive() && !activity.Witnessed
			run.Crashed = run.Late || activity.crashed
			rec.Runs[i] = run
		default:
			run = rec.Runs[i]
		}
	})
	return run, err
}

// rebase sets what a worktree's next apply starts from. to may be nil.
func (s *Sessions) rebase(ctx context.Context, to *applied) error {
	if to == nil {
		return nil
	}
	if rec, _ := s.Get(to.Session); rec.Worktree == nil || rec.Worktree.Base == to.Base {
		return nil
	}
	return s.Update(ctx, to.Session, func(rec *Session) {
		if rec.Worktree != nil {
			rec.Worktree.Base = to.Base
		}
	})
}

// remove deletes a session's files. What it cannot is left for the next time.
func (s *Sessions) remove(label string) {
	for _, path := range []string{s.file(label), s.root.path("pictures", label), s.markerFile(label)} {
		_ = os.RemoveAll(path)
	}
}
