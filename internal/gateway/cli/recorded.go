package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// recorded is a session that the person has named.
type recorded struct {
	record.Session
	id    string
	store *record.Store
	// workspace is the one that a worktree is a copy of, if the session has one.
	workspace *workspace.Workspace
}

func storeOf(s *settings.Settings) *record.Store { return record.New(s.RecordDir(), s.WorktreesDir()) }

func openSession(id string) (r recorded, err error) {
	s, err := settings.Load()
	if err != nil {
		return r, err
	}
	r.id, r.store = id, storeOf(s)
	if r.Session, err = r.store.Sessions.Get(id); err != nil {
		return r, err
	} else if r.Dir == "" {
		return r, fmt.Errorf("there is no record of %s; `opencode-gateway list` shows the sessions that have one", text.Quote(id, 80))
	}
	dir := r.Dir
	if r.Worktree != nil {
		dir = r.Worktree.Home
	}
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) { // a run can remove even that
		r.workspace = &workspace.Workspace{Dir: dir, Rules: workspace.NewRules(s)}
		return r, nil
	}
	r.workspace, err = workspace.At(s, dir)
	return r, err
}

func openWorktree(id string) (recorded, error) {
	r, err := openSession(id)
	if err == nil && r.Worktree == nil {
		err = fmt.Errorf("the session has no worktree, so its changes are in %s already", r.Dir)
	}
	return r, err
}
