package page

import (
	"context"
	"fmt"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// A script that waits, for a timer or a request, cannot be cancelled. It can be given a breakpoint at every
// statement, and be ended at the first that it reaches.

// script is the agent's latest.
type script struct {
	process cdp.Process
	number  int
	// halted says that it has those breakpoints.
	halted bool
}

func (s script) url() string { return fmt.Sprint("script-", s.number) }

// marked returns a script's source with a name, by which Halt finds it.
func (p *Page) marked(process cdp.Process, source string) string {
	p.script.process, p.script.number = process, p.script.number+1
	return source + "\n//# sourceURL=" + p.script.url() + "\n"
}

// Halt keeps the rest of the agent's latest script from running, until Unhalt.
func (p *Page) Halt(ctx context.Context) {
	s := &p.script
	if s.number == 0 {
		return
	}
	p.write(func(state *state) { state.halting, state.scripts = s.url(), nil })
	s.halted = true
	if _, err := cdp.Call(ctx, s.process, debugger.Enable, debugger.EnableParams{}); err != nil {
		return
	}
	var last cdp.Pending[debugger.SetBreakpointResult]
	for _, id := range read(p, func(s *state) []protocol.ScriptID { return s.scripts }) {
		all, _ := cdp.Call(ctx, s.process, debugger.GetPossibleBreakpoints, debugger.GetPossibleBreakpointsParams{Start: &debugger.Location{ScriptID: id}})
		for _, at := range all.Locations {
			location := &debugger.Location{ScriptID: id, LineNumber: at.LineNumber, ColumnNumber: &at.ColumnNumber}
			last = cdp.Send(s.process, debugger.SetBreakpoint, debugger.SetBreakpointParams{Location: location})
		}
	}
	if last != nil {
		_ = last.Wait(ctx)
	}
}

// Unhalt is called before the page is next used.
func (p *Page) Unhalt() {
	if p.script.halted {
		p.script.halted = false
		cdp.Post(p.script.process, debugger.Disable, protocol.Empty{})
		p.write(func(s *state) { s.halting = "" })
	}
}

func (s *state) onDebugger(e cdp.Event) {
	if s.halting == "" {
		return
	}
	cdp.On(e, debugger.ScriptParsed, func(parsed *debugger.EventScriptParsed) {
		if parsed.URL == s.halting {
			s.scripts = append(s.scripts, parsed.ScriptID)
		}
	})
	cdp.On(e, debugger.Paused, func(paused *debugger.EventPaused) { // the page may have debugger statements of its own
		cdp.Post(e.Process, debugger.Resume, debugger.ResumeParams{TerminateOnResume: new(len(paused.HitBreakpoints) > 0)})
	})
}
