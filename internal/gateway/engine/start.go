package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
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
}

// Start sends a task to an idle session, and returns once the run has begun.
func (s *Server) Start(ctx context.Context, session string, task Task) (*Run, error) {
	defer s.steer(session)()
	if err := cmp.Or(s.CheckModel(ctx, task.Model), s.checkIdle(ctx, session)); err != nil {
		return nil, err
	}
	if err := s.confine(ctx, session, task.Grants); err != nil {
		return nil, err
	}
	return s.send(ctx, session, opencode.Prompt{Agent: workerAgent, Model: task.Model, System: s.instructions(task), Text: task.Text})
}

// confine makes the grants' rules the session's last. They begin by denying
// everything, so any before them count for nothing.
func (s *Server) confine(ctx context.Context, id string, g profile.Grants) error {
	s.monitor.with(id, func(w *watched) { w.updated = time.Now() }) // another gateway may have just changed them
	session, err := s.Session(ctx, id)
	if err != nil {
		return err
	}
	rules, err := s.rules(ctx, g)
	if err != nil || session.Obeys(rules) {
		return err
	}
	return s.client.UpdateSession(ctx, id, opencode.Change{Permission: rules})
}

// Confined reports whether a session's rules are known to be those of the grants.
func (s *Server) Confined(ctx context.Context, session *opencode.Session, g profile.Grants) bool {
	rules, err := s.rules(ctx, g)
	return err == nil && session.Obeys(rules)
}

// instructions adds the project's, which OpenCode leaves out with the rest of its configuration.
func (s *Server) instructions(task Task) string {
	if !task.Grants.Read {
		return task.Instructions
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		if notes, err := s.Workspace.Read(name); err == nil {
			return task.Instructions + "\n\nThe project's " + name + ":\n\n" + notes
		}
	}
	return task.Instructions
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

	prompt.ID = opencode.NewMessageID()
	s.monitor.with(session, func(w *watched) { w.failure, w.tool, w.answering = nil, "", "" })
	if err := s.client.Send(ctx, session, prompt); err != nil {
		return nil, err
	}
	for polls, begun := time.Tick(pollInterval), false; !begun; {
		_, changed := s.monitor.next()
		if _, news := s.monitor.newsOf(session); news.answering >= prompt.ID {
			break
		} else if news.failure != nil && news.failure.Name == "UnknownError" { // any other is an earlier run's
			return nil, failureOf(news.failure)
		}
		select {
		case <-changed:
		case <-polls:
			newest, err := s.newest(ctx, session)
			if err != nil {
				return nil, err
			}
			begun = newest != nil && newest.Info.Role == "assistant" && newest.Info.ParentID >= prompt.ID
		case <-s.gone:
			return nil, errGone
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return s.Run(session, prompt.ID), nil
}

// newest returns nil for a session with no message.
func (s *Server) newest(ctx context.Context, session string) (*opencode.Message, error) {
	for m, err := range s.client.Messages(ctx, session, 1) {
		return m, err
	}
	return nil, nil
}

// Classify has an agent with no tools answer one message, in a session that is then deleted.
func (s *Server) Classify(ctx context.Context, model, instructions, message string) (string, error) {
	nothing := []opencode.Rule{{Permission: "*", Pattern: "*", Action: opencode.Deny}}
	session, err := s.client.CreateSession(ctx, opencode.Change{Title: "Moderation", Permission: nothing})
	if err != nil {
		return "", err
	}
	defer func() { _ = s.Delete(context.WithoutCancel(ctx), session.ID) }()
	run, err := s.send(ctx, session.ID, opencode.Prompt{Agent: moderatorAgent, Model: model, System: instructions, Text: message})
	if err != nil {
		return "", err
	}
	outcome, err := run.Finish(ctx, func(State) {})
	if err != nil {
		return "", err
	}
	return outcome.Text, nil
}
