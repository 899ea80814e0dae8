package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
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
	defer s.steer(session)()
	if err := cmp.Or(s.CheckModel(ctx, task.Model), s.checkIdle(ctx, session)); err != nil {
		return nil, err
	}
	if err := s.confine(ctx, session, task); err != nil {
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
	if s.client.Abort(ctx, session) == nil {
		if last, _, err := s.client.LastPrompt(ctx, session); err == nil && last != message {
			_ = s.store.Sessions.Forget(ctx, session, message) // it is then a run that changed nothing
			return
		}
	}
	s.Run(session, message).abandon(ctx)
}

// confine makes the grants' rules the session's last. They begin by denying
// everything, so any before them count for nothing.
func (s *Server) confine(ctx context.Context, id string, task Task) error {
	s.monitor.with(id, func(w *watched) { w.updated = time.Now() }) // another gateway may have just changed them
	session, err := s.Session(ctx, id)
	if err != nil {
		return err
	}
	rules, err := s.rules(ctx, task.Grants)
	if rules = append(rules, profile.Anchored(task.Denied, s.Workspace.Dir, s.place.Base)...); err != nil || session.Obeys(rules) {
		return err
	}
	return s.client.UpdateSession(ctx, id, opencode.Change{Permission: rules})
}

// Confined reports whether a session's rules are known to be those of the grants.
func (s *Server) Confined(ctx context.Context, session *opencode.Session, g profile.Grants) bool {
	rules, err := s.rules(ctx, g)
	return err == nil && session.Obeys(rules)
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
	if err := s.client.Send(ctx, session, prompt); err != nil {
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
			last, taken, err := s.client.LastPrompt(ctx, session)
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
	session, err := s.client.CreateSession(ctx, opencode.Change{Title: "Moderation", Permission: nothing})
	if err != nil {
		return "", err
	}
	defer func() { _ = s.Delete(context.WithoutCancel(ctx), session.ID) }()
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
