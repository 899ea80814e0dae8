package local

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

const (
	// abortTimeout is how long a run gets to end.
	abortTimeout = 15 * time.Second
	// diffTokens is the most for a part of a diff, which is under what any client refuses.
	diffTokens = 20_000
	// defaultListed is how many sessions are listed, beside those that have work to apply.
	defaultListed = 20
)

// find returns a stored session and where it works. Its workspace must still be allowed.
func (f *front) find(id string) (stored, *workspace.Workspace, error) {
	rec, err := f.sessions.load(id)
	if err != nil {
		return rec, nil, err
	}
	w, err := workspace.At(f.settings, rec.Cwd)
	if err != nil || rec.Worktree == "" {
		return rec, w, err
	}
	if _, err := os.Stat(rec.Worktree); err != nil {
		return rec, nil, problem.New(problem.WorkspaceNotFound, "the session's worktree, %s, has been removed", rec.Worktree)
	}
	return rec, w.At(rec.Worktree), nil
}

func (f *front) createSession(ctx context.Context, _ tool.Call, in createInput) (object, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	rec, err := f.create(ctx, w, in.agentInput, cmp.Or(in.Title, "Delegated session"))
	created := object{"session_id": rec.ID, "cwd": rec.Cwd, "agent": rec.Agent, "permissions": rec.Grants}
	if in.Worktree {
		created["worktree"] = rec.Worktree
	}
	return created, err
}

func (f *front) create(ctx context.Context, w *workspace.Workspace, in agentInput, title string) (rec stored, err error) {
	agent, err := profile.Find(f.settings.AgentsDir(), w, cmp.Or(in.Agent, f.settings.Defaults.Agent, profile.Default))
	if err != nil {
		return rec, err
	}
	rec = stored{
		Version: recordVersion, Title: text.Line(title, 4*160), Cwd: w.Dir, Agent: agent.Name, Created: now(),
		Model: cmp.Or(in.Model, agent.Model, f.settings.Defaults.Model), Grants: agent.Grants.With(in.Overrides).Without(agent.Denied),
	}
	var tree *record.Worktree
	if in.Worktree {
		if tree, err = f.engine.Store.Copy(ctx, w); err != nil {
			err = problem.New(problem.WorkspaceNotReadable, "no worktree could be made: %s", text.Line(err.Error(), 500))
			return rec, cmp.Or(context.Cause(ctx), err)
		}
		rec.Worktree, w = tree.Dir, w.At(tree.Dir)
	}
	rec.ID, err = engine.With(ctx, f.engine, w, func(s *engine.Server) (string, error) {
		if err := s.Catalog.CheckModel(ctx, rec.Model); err != nil {
			return "", err
		}
		session, err := s.Sessions.Create(ctx, rec.Title, rec.Grants)
		if err != nil {
			return "", err
		} else if tree != nil {
			err = f.engine.Store.Sessions.Update(ctx, session.ID, func(r *record.Session) { r.Dir, r.Worktree = tree.Dir, tree })
		}
		return session.ID, err
	})
	if err == nil {
		return rec, f.sessions.save(rec)
	} else if tree != nil {
		_ = tree.Remove() // it holds nothing new
	}
	return rec, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

type sessionState struct {
	stored
	Version int    `json:"version,omitzero"` // hides the file's
	Status  string `json:"status"`
}

var statuses = map[bool]string{true: "running", false: "idle"}

func (f *front) getSession(ctx context.Context, call tool.Call, in waitInput) (sessionState, error) {
	if _, err := f.sessions.load(in.SessionID); err != nil {
		return sessionState{}, err
	}
	if in.Wait > 0 {
		_, stop := reportProgress(ctx, call)
		defer stop()
	}
	running, err := f.sessions.await(ctx, in.SessionID, time.Duration(in.Wait)*time.Millisecond)
	if err != nil {
		return sessionState{}, err
	}
	rec, w, err := f.find(in.SessionID)
	if err != nil || running {
		return sessionState{stored: rec, Status: "running"}, err
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (state sessionState, err error) {
		if _, err := s.Sessions.Get(ctx, rec.ID); err != nil {
			return state, err
		}
		if state.stored = rec; rec.Current != nil {
			if err := f.settle(ctx, s, rec.ID); err != nil {
				return state, err
			}
			if state.stored, err = f.sessions.load(rec.ID); err != nil {
				return state, err
			}
		}
		busy, err := s.Sessions.Busy(ctx, rec.ID) // at opencode.url, a run outlives a gateway that is killed
		state.Status = statuses[busy || state.Current != nil]
		return state, err
	})
}

func (f *front) listSessions(ctx context.Context, _ tool.Call, in listInput) (object, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	type line struct {
		place
		Title     string    `json:"title"`
		Cwd       string    `json:"cwd"`
		Agent     string    `json:"agent"`
		Created   time.Time `json:"created"`
		Result    string    `json:"last_result,omitempty"`
		Unapplied int       `json:"unapplied_files,omitzero"`
	}
	lines := []line{}
	for i, rec := range f.sessions.list(w.Dir) {
		if in.Limit != 0 && i == in.Limit {
			break
		}
		unapplied := f.unapplied(ctx, w, rec)
		if in.Limit == 0 && i >= defaultListed && unapplied == 0 {
			continue
		}
		running := f.sessions.running(rec.ID)
		l := line{place{SessionID: rec.ID, Status: statuses[running], Worktree: rec.Worktree}, rec.Title, rec.Cwd, rec.Agent, rec.Created, "", unapplied}
		if rec.Current != nil && !running {
			l.Result = string(errGatewayEnded.Code)
		} else if rec.Last != nil {
			l.Result = rec.Last.Result
		}
		lines = append(lines, l)
	}
	return object{"sessions": lines}, nil
}

// unapplied counts the files in a session's worktree that have not been brought home.
func (f *front) unapplied(ctx context.Context, w *workspace.Workspace, rec stored) int {
	if rec.Worktree == "" {
		return 0
	}
	recorded, _ := f.engine.Store.Sessions.Get(rec.ID) // get_diff tells of a record that cannot be read
	files, _ := f.engine.Store.Unapplied(ctx, w.Rules, recorded)
	return len(files)
}

type diffPart struct {
	*record.Diff
	GitRoot string `json:"git_root,omitempty"`
}

func (f *front) getDiff(ctx context.Context, _ tool.Call, in diffInput) (part diffPart, err error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil {
		return part, err
	}
	q := record.Query{Run: in.Run, Path: filepath.Clean(in.Path), Cursor: in.Cursor, Tokens: diffTokens}
	for _, dir := range []string{w.Dir, rec.Cwd} { // links are not followed, since one may be what changed
		q.Path = strings.TrimPrefix(q.Path, dir+"/")
	}
	if !filepath.IsLocal(q.Path) {
		return part, problem.New(problem.InvalidPath, "%s is not inside the workspace", text.Quote(in.Path, 300))
	}
	part.GitRoot = git.Root(rec.Cwd)
	part.Diff, err = engine.With(ctx, f.engine, w, func(s *engine.Server) (*record.Diff, error) { return s.Diff(ctx, rec.ID, q) })
	return part, err
}

func (f *front) abortSession(ctx context.Context, _ tool.Call, in sessionInput) (object, error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil {
		return nil, err
	}
	running := f.sessions.running(rec.ID)
	if running {
		if err := f.sessions.askToAbort(rec.ID); err != nil {
			return nil, err
		}
	}
	unlock, err := f.sessions.lock(ctx, rec.ID, abortTimeout)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if running {
		return object{"session_id": rec.ID, "aborted": true}, nil
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (object, error) {
		busy, err := s.Sessions.Busy(ctx, rec.ID)
		return object{"session_id": rec.ID, "aborted": busy}, cmp.Or(err, s.Sessions.Abort(ctx, rec.ID))
	})
}
