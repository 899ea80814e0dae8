package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	recordVersion = 1
	// lockPause is between tries of a lock, and between looks for a request to abort.
	lockPause = 50 * time.Millisecond
)

// stored is what is stored of a session. OpenCode has the conversation.
type stored struct {
	Version int    `json:"version"`
	ID      string `json:"session_id"`
	Title   string `json:"title"`
	Cwd     string `json:"cwd"`
	Agent   string `json:"agent"`
	Model   string `json:"model,omitempty"`
	// Grants are fixed when it is created, so that no later edit of its agent widens them.
	Grants  profile.Grants `json:"permissions"`
	Created time.Time      `json:"created"`
	// Worktree is the private copy of Cwd in which it works, if it has one.
	Worktree string `json:"worktree,omitempty"`
	// Current is set during a run, so one that a gateway has left unfinished is known.
	Current *currentRun `json:"current_run,omitempty"`
	Last    *lastRun    `json:"last_run,omitempty"`
}

type currentRun struct {
	Began      time.Time `json:"began"`
	Background bool      `json:"background,omitzero"`
	// Retry is set while its provider refuses.
	Retry *retry `json:"retry,omitempty"`
}

type retry struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
	Message string    `json:"message"`
}

type lastRun struct {
	Ended time.Time `json:"ended"`
	// Result is a status, or an error's code.
	Result string `json:"result"`
	report
	Error *problem.Error `json:"error,omitempty"`
}

// registry is a directory with a file for each session, so gateways can share it.
type registry string

var sessionID = regexp.MustCompile(`^ses_\w{1,64}$`)

func (r registry) path(id, extension string) string { return filepath.Join(string(r), id+extension) }

func registryOf(s *settings.Settings) registry {
	return registry(filepath.Join(s.StateDir, "sessions"))
}

// Name is how a client knows a session.
type Name struct{ ID, Title string }

// Names returns those of the local clients' sessions, by their labels in the record.
func Names(s *settings.Settings) map[string]Name {
	names := map[string]Name{}
	for _, rec := range registryOf(s).list("/") {
		names[record.Label(rec.ID)] = Name{rec.ID, rec.Title}
	}
	return names
}

func (r registry) load(id string) (rec stored, err error) {
	var data []byte
	if err = fs.ErrNotExist; sessionID.MatchString(id) {
		data, err = os.ReadFile(r.path(id, ".json"))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return rec, problem.New(problem.SessionNotFound, "there is no session %s; delegate_task and create_session begin one", text.Quote(id, 80))
	case err != nil || json.Unmarshal(data, &rec) != nil || rec.Version != recordVersion || rec.ID != id:
		return rec, problem.New(problem.ConfigInvalid, "%s is damaged, or is from a newer gateway; it is left as it is", r.path(id, ".json"))
	}
	return rec, nil
}

// list returns the sessions of a workspace and of the directories in it, the newest first.
func (r registry) list(dir string) (all []stored) {
	files, _ := os.ReadDir(string(r))
	for _, f := range files {
		if id, ok := strings.CutSuffix(f.Name(), ".json"); ok {
			if rec, err := r.load(id); err == nil && config.Within(rec.Cwd, dir) {
				all = append(all, rec)
			}
		}
	}
	// Within a second, OpenCode's IDs sort the newest first.
	slices.SortFunc(all, func(a, b stored) int { return cmp.Or(b.Created.Compare(a.Created), strings.Compare(a.ID, b.ID)) })
	return all
}

func (r registry) save(rec stored) error {
	data, _ := json.MarshalIndent(rec, "", "  ") // plain data
	if err := cmp.Or(os.MkdirAll(string(r), 0o700), atomicfile.Write(r.path(rec.ID, ".json"), data)); err != nil {
		return problem.New(problem.ConfigInvalid, "the session cannot be stored: %v", err)
	}
	return nil
}

// lock waits up to patience for the right to run a session. Each gateway has its own
// server, so OpenCode cannot tell one of the other's run.
func (r registry) lock(ctx context.Context, id string, patience time.Duration) (unlock func(), err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, patience, engine.ErrBusy)
	defer cancel()
	lock := flock.New(r.path(id, ".lock"))
	if locked, err := lock.TryLockContext(waiting, lockPause); !locked {
		return nil, cmp.Or(context.Cause(waiting), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// running reports whether any gateway holds a session's lock.
func (r registry) running(id string) bool {
	lock := flock.New(r.path(id, ".lock"))
	defer func() { _ = lock.Unlock() }()
	free, err := lock.TryRLock() // whoever wants it meanwhile tries again
	return !free && err == nil
}

// await reports whether a session is still running at the end of a wait.
func (r registry) await(ctx context.Context, id string, wait time.Duration) (running bool, err error) {
	for limit, ticks := time.After(wait), time.Tick(lockPause); r.running(id); {
		select {
		case <-ticks:
		case <-limit:
			return true, nil
		case <-ctx.Done():
			return true, context.Cause(ctx)
		}
	}
	return false, nil
}

// askToAbort is heard by whichever gateway holds the session's lock.
func (r registry) askToAbort(id string) error { return os.WriteFile(r.path(id, ".abort"), nil, 0o600) }

// takeAbort reports whether an abort has been asked for, and forgets it.
func (r registry) takeAbort(id string) bool { return os.Remove(r.path(id, ".abort")) == nil }

// untilAborted ends the context when any gateway's abort_session names the session.
func (r registry) untilAborted(ctx context.Context, id string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := routine.Beside(ctx, func(ctx context.Context) {
		for ticks := time.Tick(lockPause); !r.takeAbort(id); {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
		cancel(problem.New(problem.AgentAborted, "abort_session ended the run"))
	})
	return ctx, func() {
		cancel(nil)
		stop()
	}
}
