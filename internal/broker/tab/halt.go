package tab

import (
	"context"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/debugger"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// halts is a debugger that keeps scripts from going on. One that waits, for a timer or a request, cannot be cancelled.
// But it can be given a breakpoint at every statement, and be ended at the first that it reaches.
type halts struct {
	attachment *cdp.Attachment
	// loads is the tab's count at the latest halt. The breakpoints are needed for as long as that document lasts.
	loads int

	mu sync.Mutex
	// scripts has the agent's, by name.
	scripts map[string]parsedScript
	parsed  chan struct{}
}

type parsedScript struct {
	process cdp.Process
	start   debugger.Location
}

// HaltScript keeps the rest of the agent's latest script from ever running. It is for work under [Tab.Do].
func (t *Tab) HaltScript(ctx context.Context) {
	if t.halts == nil {
		h, enable := &halts{scripts: map[string]parsedScript{}, parsed: make(chan struct{}, 1)}, cdp.Bind(debugger.Enable, debugger.EnableParams{})
		var err error
		if h.attachment, err = t.browser.Attach(ctx, t.session, t.Target, []cdp.Command{enable}, h.observe); err != nil {
			return
		}
		t.halts = h
	}
	t.halts.loads = t.State().Loads
	script, ok := t.halts.await(ctx, t.Scripts.Last())
	if !ok {
		return // nothing of it is left
	}
	all, _ := cdp.Call(ctx, script.process, debugger.GetPossibleBreakpoints, debugger.GetPossibleBreakpointsParams{Start: &script.start})
	for i, at := range all.Locations {
		location := &debugger.Location{ScriptID: at.ScriptID, LineNumber: at.LineNumber, ColumnNumber: &at.ColumnNumber}
		if set := cdp.Send(script.process, debugger.SetBreakpoint, debugger.SetBreakpointParams{Location: location}); i == len(all.Locations)-1 {
			_ = set.Wait(ctx)
		}
	}
}

// dropHalts ends the debugger once its document has gone.
func (t *Tab) dropHalts() {
	if t.halts != nil && t.halts.loads != t.State().Loads {
		t.halts.attachment.Close()
		t.halts = nil
	}
}

func (h *halts) await(ctx context.Context, name string) (script parsedScript, ok bool) {
	for {
		h.mu.Lock()
		script, ok = h.scripts[name]
		h.mu.Unlock()
		if ok {
			return script, true
		}
		select {
		case <-h.parsed:
		case <-ctx.Done():
			return script, false
		}
	}
}

func (h *halts) observe(e cdp.Event) {
	cdp.On(e, debugger.ScriptParsed, func(parsed *debugger.EventScriptParsed) {
		if !strings.HasPrefix(parsed.URL, "script-") {
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.scripts[parsed.URL] = parsedScript{e.Process, debugger.Location{ScriptID: parsed.ScriptID}}
		select {
		case h.parsed <- struct{}{}:
		default:
		}
	})
	cdp.On(e, debugger.Paused, func(paused *debugger.EventPaused) { // the page may have debugger statements of its own
		cdp.Post(e.Process, debugger.Resume, debugger.ResumeParams{TerminateOnResume: new(len(paused.HitBreakpoints) > 0)})
	})
}
