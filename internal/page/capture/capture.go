// Package capture keeps what one tab has logged and requested, from before its first load.
//
// What it keeps is bounded in count and in bytes, whatever a page does, and it counts what
// it drops. Bodies and logged objects stay in the browser until they are asked for. It
// words nothing for a model.
package capture

import (
	"strings"
	"sync"

	"github.com/chromedp/cdproto/audits"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// The limits for one tab. docs/actions.md states them.
const (
	maxMessages, maxMessageBytes = 2000, 2 << 20
	maxRequests, maxRequestBytes = 1000, 4 << 20
	maxPackets, maxPacketBytes   = 2000, 8 << 20
	// maxText bounds one message, header or address.
	maxText = 10_000
	// maxLoads is how many navigations are covered.
	maxLoads = 3
	// maxKeptBody is the largest request body that outlasts its page.
	maxKeptBody = 64 << 10
	// The browser keeps this much of response bodies, in all and of one.
	maxBodies, maxBody = 100 << 20, 50 << 20
	// asyncDepth is how many timers and awaits a stack is followed back through.
	asyncDepth = 8
)

// Log is one tab's console and requests. It is safe for concurrent use.
type Log struct {
	main protocol.FrameID

	mu      sync.Mutex
	console console
	traffic traffic
	watch   watch
	// scripts is nil until a stack is mapped. What it points to is for the call that is doing that.
	scripts *scripts
	// onScript is set while scripts are being listed.
	onScript func(cdp.Process, *debugger.EventScriptParsed)
}

// New returns the log of the tab whose main frame this is. onWrite, which may be nil, hears of each change to a request
// that writes. It must not block.
func New(mainFrame string, onWrite func(Write)) *Log {
	l := &Log{main: protocol.FrameID(mainFrame)}
	l.console.ring = ring[Message]{maxCount: maxMessages, maxBytes: maxMessageBytes, onDrop: l.console.release}
	l.traffic = traffic{
		requests: ring[Request]{maxCount: maxRequests, maxBytes: maxRequestBytes, onDrop: l.traffic.forgetChain},
		packets:  ring[Packet]{maxCount: maxPackets, maxBytes: maxPacketBytes},
		chains:   map[network.RequestID]*chain{}, early: map[network.RequestID]*chain{}, onWrite: onWrite,
	}
	return l
}

// The Runtime domain takes this too, though only Debugger lists it.
var asyncStacks = cdp.Command{Method: "Runtime.setAsyncCallStackDepth", Params: debugger.SetAsyncCallStackDepthParams{MaxDepth: asyncDepth}}

// SetUp returns the commands that make one of a tab's processes report to a log.
func SetUp(p cdp.Process) []cdp.Command {
	commands := []cdp.Command{
		cdp.Bind(network.Enable, network.EnableParams{
			MaxTotalBufferSize: new(int64(maxBodies)), MaxResourceBufferSize: new(int64(maxBody)), MaxPostDataSize: new(int64(maxKeptBody)),
		}),
		cdp.Bind(runtime.Enable, protocol.Empty{}),
		asyncStacks,
		cdp.Bind(log.Enable, protocol.Empty{}),
	}
	if !p.Worker {
		commands = append(commands, cdp.Bind(audits.Enable, protocol.Empty{}))
	}
	return commands
}

// Observe takes in one of the tab's events.
func (l *Log) Observe(e cdp.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cdp.On(e, page.FrameNavigated, func(navigated *page.EventFrameNavigated) {
		if navigated.Frame.ID == l.main {
			l.console.nextLoad()
			l.traffic.onNavigated(navigated)
		}
	})
	if e.Method == runtime.ExecutionContextsCleared.Method {
		l.scripts = nil
	}
	cdp.On(e, debugger.ScriptParsed, func(script *debugger.EventScriptParsed) {
		if l.onScript != nil {
			l.onScript(e.Process, script)
		}
	})
	l.console.observe(e, &l.traffic)
	l.traffic.observe(e)
	l.traffic.observeStreams(e)
}

// bounded cuts a page's text, and lets go of the rest of it.
func bounded(s string) string { return strings.Clone(text.Cut(s, maxText)) }
