package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
)

type step = opencode.Message

var coder = profile.Grants{Edit: true, Shell: true}

func (f *fake) equal(got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("got %v, want %v", got, want)
	}
}

func (f *fake) finish(ctx context.Context, run *Run) (*Outcome, problem.Code) {
	o, err := run.Finish(ctx, func(State) {})
	if err != nil {
		return o, problem.From(err).Code
	}
	return o, ""
}

func TestTheLastStepSaysHowARunEnded(t *testing.T) {
	for want, steps := range map[string][]*step{
		`"A.\n\nB." false false `:               {{Text: "Looking", Ending: opencode.Stopped}, {Text: "A.", Ending: opencode.Answered}, {Text: "B.", Ending: opencode.Answered}},
		`"Looking" true false `:                 {{Text: "Looking", Ending: opencode.Stopped}, {Ending: opencode.Stopped}},
		`"Half" false true `:                    {{Text: "Half", Ending: opencode.Truncated}},
		`"" false false AGENT_EXECUTION_FAILED`: nil,
		`"Done" false false AGENT_ABORTED`:      {{Text: "Done", Ending: opencode.Answered}, {Ending: opencode.Stopped, Failure: opencode.ErrAborted}},
	} {
		f := newFake(t)
		run := f.start(profile.Grants{})
		f.end(steps...)
		o, code := f.finish(t.Context(), run)
		f.equal(fmt.Sprintf("%q %t %t %s", o.Text, o.Blocked, o.Truncated, code), want)
	}
}

func TestNobodyIsWaitedFor(t *testing.T) {
	f := newFake(t)
	run := f.start(coder)
	f.with(func() {
		f.requests = []opencode.Request{{SessionID: "other"}, {SessionID: "s", Permission: "bash", Patterns: []string{"rm x"}}}
	})
	o, _ := f.finish(t.Context(), run)
	f.equal(fmt.Sprint(o.Rejected, strings.HasPrefix(o.Text, "Nobody")), "[bash rm x] true")

	for _, status := range []opencode.Status{{Attempt: maxRetries + 1}, {Attempt: 1, Next: time.Now().Add(time.Hour)}} {
		run = f.start(coder)
		f.with(func() { f.status = &status })
		_, code := f.finish(t.Context(), run)
		f.equal(fmt.Sprint(code, f.status == nil), "AGENT_EXECUTION_FAILEDtrue")
	}
}

func TestACancelledRunIsAbortedAndKeepsItsChanges(t *testing.T) {
	f := newFake(t)
	run := f.start(coder)
	f.write("made")
	f.with(func() { f.messages = append(f.messages, &step{Commands: []opencode.Command{{Text: "make"}}}) })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	o, code := f.finish(ctx, run)
	f.equal(fmt.Sprint(code, o.Files, len(o.Commands), f.aborts), "AGENT_ABORTED[made] 1 1")
}

func TestAnOldRunNeitherEndsNorClaimsALaterOne(t *testing.T) {
	f := newFake(t)
	first := f.start(coder)
	_, err := f.server.Start(t.Context(), "s", Task{})
	f.equal(errors.Is(err, ErrBusy), true)
	f.write("first")
	f.end(&step{Commands: []opencode.Command{{Text: "make"}}, Ending: opencode.Answered})

	second := f.start(coder) // before anyone has looked at the first
	f.write("second")
	f.write("someone else's")
	f.equal(fmt.Sprint(first.Abort(t.Context()), f.aborts), "<nil> 0")
	f.end(&step{Edited: []string{"second"}, Attempted: []string{"never"}, Ending: opencode.Answered})
	for want, run := range map[string]*Run{"1 [first] []": first, "2 [second] []": second} {
		o, _ := f.finish(t.Context(), run)
		f.equal(fmt.Sprint(o.Run, o.Files, o.Warnings), want)
	}
}

func TestAMessageThatWasRefusedIsNoRun(t *testing.T) {
	f := newFake(t)
	f.refusal = errors.New("no")
	_, err := f.server.Start(t.Context(), "s", Task{Grants: coder})
	f.equal(err, "no")
	f.refusal = nil
	run := f.start(coder)
	f.end(&step{Ending: opencode.Answered})
	o, _ := f.finish(t.Context(), run)
	f.equal(fmt.Sprint(o.Run, o.Overlapped), "1 false")
}

func TestARunFromElsewhereHasOpenCodesDiffOrSaysThatItHasNone(t *testing.T) {
	f := newFake(t)
	command := []opencode.Command{{Text: "make"}}
	f.messages = []*step{
		{ID: "1gtwy", FromUser: true, Snapshot: opencode.Snapshot{Diffs: []opencode.FileDiff{{File: "a", Status: "modified", Patch: "x\n@@ -1 +1 @@\n-one\n+two\n"}}}},
		{Commands: command, Ending: opencode.Answered, Snapshot: opencode.Snapshot{Taken: true, Finished: true, Files: []string{f.server.Workspace.Dir + "/a"}}},
		{ID: "2gtwy", FromUser: true},
		{Commands: command, Ending: opencode.Answered},
	}
	diff, err := f.server.Diff(t.Context(), "s", record.Query{Run: 1, Tokens: 1000})
	f.equal(err == nil && strings.HasSuffix(diff.Text, "-one\n+two\n"), true)
	_, err = f.server.Diff(t.Context(), "s", record.Query{Tokens: 1000})
	f.equal(problem.Has(err, problem.DiffUnavailable), true)
	o, _ := f.finish(t.Context(), f.server.Run("s", "2gtwy"))
	f.equal(strings.Contains(fmt.Sprint(o.Warnings), "not recorded"), true)

	run := f.start(coder)
	f.end(&step{Ending: opencode.Answered})
	o, _ = f.finish(t.Context(), run)
	f.equal(o.Run, 3)
}
