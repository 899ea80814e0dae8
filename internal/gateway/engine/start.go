package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
)

// beginTimeout is how long OpenCode gets to take up a message.
const beginTimeout = time.Minute

// Task is a message, and the terms on which it is to be answered.
type Task struct {
	Text string
	// Instructions follow OpenCode's own system prompt.
	Instructions string
	// Model is "" for OpenCode's choice.
	Model  string
	Grants profile.Grants
	// Denied narrow the grants.
	Denied []opencode.Rule
}

// Start sends a task to an idle session, and returns once the run has begun.
func (s *Server) Start(ctx context.Context, session string, task Task) (*Run, error) {
	defer s.monitor.steer(session)()
	if err := cmp.Or(s.Catalog.CheckModel(ctx, task.Model), s.Sessions.checkIdle(ctx, session)); err != nil {
		return nil, err
	}
	denied := profile.Anchored(task.Denied, s.Workspace.Dir, s.place.Base)
	if err := s.Sessions.confine(ctx, session, task.Grants, denied); err != nil {
		return nil, err
	}
	prompt := opencode.Prompt{Agent: workerAgent, Model: task.Model, System: s.instructions(task), Text: task.Text}
	if err := s.catchUp(ctx, session); err != nil {
		return nil, err
	}
	prompt.ID = opencode.NewMessageID()
	if err := s.store.Begin(ctx, s.Workspace, session, prompt.ID, task.Grants.Edit || task.Grants.Shell); err != nil {
		return nil, notRecorded(ctx, err)
	}
	run, err := s.send(ctx, session, prompt)
	if err != nil {
		s.unsend(ctx, session, prompt.ID)
		return nil, err
	}
	run.witnessed.Store(true)
	s.open.Store(run, nil)
	return run, nil
}

// notRecorded refuses a run that could not be undone.
func notRecorded(ctx context.Context, err error) error {
	if _, coded := errors.AsType[*problem.Error](err); coded || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	way := "put that right"
	if errors.Is(err, record.ErrTooLarge) {
		way = "put its large directories in .gitignore, or choose a smaller workspace"
	}
	return problem.New(problem.WorkspaceNotRecorded, "the workspace cannot be recorded, so no run may change it: %s; %s, or run with no edits and no shell",
		text.Line(err.Error(), 500), way)
}

// unsend clears up after a message whose run was not seen to begin. If it may have, its record stays.
func (s *Server) unsend(ctx context.Context, session, message string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	if s.Client.Abort(ctx, session) == nil {
		if last, _, err := s.Client.LastPrompt(ctx, session); err == nil && last != message {
			_ = s.store.Sessions.Forget(ctx, session, message) // it is then a run that changed nothing
			return
		}
	}
	s.Run(session, message).abandon(ctx)
}

// instructions adds the project's, which OpenCode leaves out with the rest of its configuration:
// those of each directory from the repository's top down to the workspace.
func (s *Server) instructions(task Task) string {
	var notes string
	top := cmp.Or(git.Root(s.Workspace.Dir), s.Workspace.Dir)
	for dir := s.Workspace.Dir; task.Grants.Read && len(dir) >= len(top); dir = filepath.Dir(dir) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if content, err := s.Workspace.At(dir).ReadSaved(name); err == nil {
				path, _ := filepath.Rel(s.Workspace.Dir, filepath.Join(dir, name))
				notes = "\n\nThe project's " + path + ":\n\n" + content + notes
				break
			}
		}
	}
	return task.Instructions + notes
}

func (s *Server) send(ctx context.Context, session string, prompt opencode.Prompt) (*Run, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	// A caller who gives up waits a little longer: its abort could come first, and the run go on unwatched.
	caller := ctx
	ctx, giveUp := context.WithCancelCause(context.WithoutCancel(caller))
	defer giveUp(nil)
	defer context.AfterFunc(caller, func() { time.AfterFunc(abortTimeout, func() { giveUp(context.Cause(caller)) }) })()
	defer time.AfterFunc(beginTimeout, func() { giveUp(problem.New(problem.OpenCodeError, "OpenCode did not begin the run")) }).Stop()

	s.monitor.with(session, func(w *watched) { w.failure, w.refused, w.tool, w.answering = nil, false, "", "" })
	if err := s.Client.Send(ctx, session, prompt); err != nil {
		return nil, err
	}
	for polls, begun := time.Tick(pollInterval), false; !begun; {
		_, changed := s.monitor.next()
		if _, news := s.monitor.newsOf(session); news.answering >= prompt.ID {
			break
		} else if news.refused { // any other failure is an earlier run's
			return nil, news.failure
		}
		select {
		case <-changed:
		case <-polls:
			last, taken, err := s.Client.LastPrompt(ctx, session)
			if err != nil {
				return nil, err
			}
			begun = taken && last >= prompt.ID
		case <-s.gone:
			return nil, errGone
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return s.Run(session, prompt.ID), nil
}

// Classify has an agent with no tools answer one message, in a session that is then deleted.
func (s *Server) Classify(ctx context.Context, model, instructions, message string) (string, error) {
	nothing := []opencode.Rule{{Permission: "*", Pattern: "*", Action: opencode.Deny}}
	session, err := s.Client.CreateSession(ctx, opencode.Change{Title: "Moderation", Permission: nothing})
	if err != nil {
		return "", err
	}
	defer func() { _ = s.Sessions.Delete(context.WithoutCancel(ctx), session.ID) }()
	run, err := s.send(ctx, session.ID, opencode.Prompt{ID: opencode.NewMessageID(), Agent: moderatorAgent, Model: model, System: instructions, Text: message})
	if err != nil {
		return "", err
	}
	outcome, err := run.Finish(ctx, func(State) {})
	if err != nil {
		return "", err
	}
	return outcome.Text, nil
}

// Fork copies an idle session, with its metadata and its record. If at names a message, the copy
// ends with that if it is the agent's, and just before it if it is the user's.
func (s *Server) Fork(ctx context.Context, id, at string) (*opencode.Session, error) {
	defer s.monitor.steer(id)()
	if err := s.Sessions.checkIdle(ctx, id); err != nil {
		return nil, err
	}
	cut, err := s.Sessions.firstLeftOut(ctx, id, at)
	if err != nil {
		return nil, err
	}
	runs, err := s.runs(ctx, id)
	if err != nil {
		return nil, err
	}
	fork, err := s.Client.ForkSession(ctx, id, cut.ID)
	if err != nil {
		return nil, err
	}
	if i := (record.Session{Runs: runs}).Find(cut.ID); i >= 0 {
		runs = runs[:i]
	} else if cut.ID != "" {
		runs = slices.DeleteFunc(runs, func(r record.Run) bool { return r.Began.After(cut.Created) })
	}
	return fork, s.store.Sessions.Update(ctx, fork.ID, func(rec *record.Session) { rec.Dir, rec.Runs = s.Workspace.Dir, runs })
}
