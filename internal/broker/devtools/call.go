package devtools

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// grace is how long the worker gets to finish after something has interrupted it. It
	// cannot be told to stop, only replaced.
	grace = time.Second
	// A tab reaches the worker by one channel and our question about it by another, so the
	// question may have to be repeated.
	lookupPause = 2 * time.Millisecond
	// stallTimeout is far above what a tool that records nothing takes.
	stallTimeout = time.Minute
)

var (
	errLost = fault.New(fault.WorkerFailed, "the worker stopped during the call").
		Advise("The action may have taken effect. Your tabs are still open, and the next call gets a new worker.")
	errStalled = fault.New(fault.WorkerFailed, "the worker does not answer").Advise("Your tabs are still open, and the next call gets a new worker.")
	errTracing = fault.New(fault.Busy, "another session is recording a trace, and the browser can record only one").Advise("Try again in a little while.")
)

// Call is one of the worker's tools, which has the name of our action.
type Call struct {
	Action *action.Action
	// Args are sent as JSON.
	Args   any
	Client *config.Config
	Tab    *tab.Tab
	// Element, if set, is sent as the uid.
	Element *tab.Element
	// Records says that it needs the browser's one trace recorder.
	Records bool
	// Slow says that it takes as long as the page makes it.
	Slow bool
}

// The worker asks for a new page's styles without waiting until it is ready for them.
const (
	stylesNotReady = "Could not retrieve matched styles"
	stylesTimeout  = 3 * time.Second
)

// Call runs a tool, and returns its report. It is for work under [tab.Tab.Do].
func (l *Lease) Call(ctx context.Context, c Call) (reply.Report, error) {
	w, err := l.borrow(ctx, c.Client, c.Tab)
	if err != nil {
		return "", err
	}
	defer l.giveBack(w)
	if c.Records { // asked first: the worker would blank the page before it found the recorder taken
		release, ok := w.view.ReserveTracing()
		if !ok {
			return "", errTracing
		}
		defer release()
	}

	args := map[string]any{}
	data, _ := json.Marshal(c.Args) // plain data
	_ = json.Unmarshal(data, &args)
	prompt, cancel := context.WithTimeoutCause(ctx, stallTimeout, errStalled)
	defer cancel()
	done, err := w.address(prompt, c, args)
	defer done()
	if err == nil && c.Records {
		err = w.tellThrottling(prompt, c.Tab.Emulator.Settings(), args["pageId"])
	}
	if err != nil {
		return "", err
	}
	if !c.Slow {
		ctx = prompt
	}
	result, err := w.invoke(ctx, c.Action.Name, args)
	for deadline := time.Now().Add(stylesTimeout); result.IsError && strings.Contains(result.Text, stylesNotReady) && time.Now().Before(deadline); {
		time.Sleep(stylesTimeout / 50)
		result, err = w.invoke(ctx, c.Action.Name, args)
	}
	if err != nil {
		return "", err
	}
	o := outcome{Result: result}
	if c.Element != nil {
		o.theirUID, _ = args["uid"].(string)
		o.ourUID = c.Element.UID
	}
	if err := o.failure(c.Action); err != nil {
		return "", err
	}
	l.noteJobs(w, c, args)
	return o.report(), nil
}

// address adds the worker's own names for the call's tab and element to its arguments.
func (l *loan) address(ctx context.Context, c Call, args map[string]any) (done func(), err error) {
	page, done := c.Tab.Target, func() {}
	if err := l.view.Show(page); err != nil {
		return done, err
	}
	if c.Element != nil {
		page, done = l.view.Spotlight(c.Element.Doc.Process, c.Element.Ref.Node)
	}
	if args["pageId"], err = l.pageID(ctx, page); err != nil || c.Element == nil {
		return done, err
	}
	result, err := l.invoke(ctx, "take_snapshot", map[string]any{"pageId": args["pageId"], "verbose": true})
	root, _ := result.Data["snapshot"].(map[string]any)
	if children, _ := root["children"].([]any); len(children) == 1 {
		element, _ := children[0].(map[string]any)
		args["uid"] = element["id"]
	} else if err == nil {
		err = fault.New(fault.WorkerFailed, "the worker could not see %s", c.Element.UID).Advise("Try again.")
	}
	return done, err
}

// tellThrottling lets a trace name the tab's throttling, and allow for it in its timeouts.
// The view keeps the worker from applying it.
func (l *loan) tellThrottling(ctx context.Context, emulated emulate.Settings, pageID any) error {
	args := map[string]any{"pageId": pageID, "cpuThrottlingRate": max(1, emulated.CPUSlowdown)}
	if emulated.Network != "" {
		args["networkConditions"] = emulated.Network
	}
	_, err := l.invoke(ctx, "emulate", args)
	return err
}

// pageID returns the worker's number for a page. The view gives each target's ID as its
// title, so the match is exact. Asking also makes it notice dialogs and tabs that have closed.
func (l *loan) pageID(ctx context.Context, page ownership.Target) (any, error) {
	for ; ; time.Sleep(lookupPause) {
		result, err := l.invoke(ctx, "list_pages", map[string]any{})
		if err != nil {
			return nil, err
		}
		if result.IsError {
			l.worker.Stop()
			return nil, fault.New(fault.WorkerFailed, "the worker could not reach the browser").Advise("Try again.")
		}
		pages, _ := result.Data["pages"].([]any)
		for _, entry := range pages {
			if fields, _ := entry.(map[string]any); fields["title"] == string(page) {
				return fields["id"], nil
			}
		}
	}
}

// invoke runs one tool. A worker that is still busy a moment after ctx has ended is stopped.
func (l *loan) invoke(ctx context.Context, tool string, args map[string]any) (worker.Result, error) {
	if err := context.Cause(ctx); err != nil {
		return worker.Result{}, err
	}
	lasting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, giveUp) })()
	result, err := l.worker.Call(lasting, tool, args)
	if err != nil {
		l.worker.Stop()
		err = errLost
	}
	if (err != nil || result.IsError) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

// noteJobs follows what the worker goes on doing after a tool has succeeded.
func (l *Lease) noteJobs(w *loan, c Call, args map[string]any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	set := func(kind jobKind, on bool) {
		if w.jobs[job{kind, c.Tab}] = on; !on {
			delete(w.jobs, job{kind, c.Tab})
		}
	}
	switch c.Action {
	case action.StartTrace.Action, action.StopTrace.Action:
		set(tracing, args["autoStop"] == false)
		w.insights = w.insights || args["autoStop"] != false
	case action.ScreencastStart.Action, action.ScreencastStop.Action:
		set(filming, c.Action == action.ScreencastStart.Action)
	case action.SetLogpoints.Action:
		points, _ := args["logpoints"].([]any)
		set(logging, len(points) > 0)
	}
}
