package session

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/loopback"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

// endpoint is where scripts join the session.
type endpoint struct {
	*loopback.Endpoint
	serving sync.WaitGroup
	// clients is guarded by the session's lock.
	clients int
}

// Scripts serves the programs that drive a session's tabs through its endpoint. The session's lock guards it.
type Scripts struct {
	session  *Session
	endpoint *endpoint
}

// Endpoint returns the address of the session's view for scripts, which lasts until the session is released.
func (x *Scripts) Endpoint(ctx context.Context, caller Caller) (string, error) {
	x.session.mu.Lock()
	if x.session.limits, x.session.used = x.session.limits.Narrow(caller.Client), time.Now(); x.session.caller.Client == nil {
		x.session.caller = caller
	}
	x.session.mu.Unlock()
	if err := x.session.guardFor(caller, x.session.Limits()).NoScripts(); err != nil {
		return "", fault.From(err).Advise("An endpoint runs scripts. Use a session for which allowScripts is true.")
	}
	if _, err := x.session.browser(ctx, caller); err != nil {
		return "", err
	}
	x.session.mu.Lock()
	defer x.session.mu.Unlock()
	if x.endpoint == nil {
		address, err := loopback.Listen(x.session.calls)
		if err != nil {
			return "", err
		}
		e := &endpoint{Endpoint: address}
		e.Bind(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { x.serveScript(e, caller, w, r) }))
		x.endpoint = e
	}
	return x.endpoint.URL, nil
}

func (x *Scripts) serveScript(e *endpoint, caller Caller, w http.ResponseWriter, r *http.Request) {
	now, err := caller.Client.Current()
	x.session.mu.Lock()
	if x.endpoint != e {
		x.session.mu.Unlock()
		http.Error(w, "the session has ended", http.StatusGone)
		return
	} else if err == nil {
		x.session.limits = x.session.limits.Narrow(now)
	}
	e.clients++
	e.serving.Add(1)
	limits := x.session.limits
	x.session.mu.Unlock()
	defer func() {
		x.session.mu.Lock()
		defer x.session.mu.Unlock()
		e.clients, x.session.used = e.clients-1, time.Now()
		e.serving.Done()
	}()

	var b *cdp.Browser
	if err = cmp.Or(err, x.session.guardFor(caller, limits).NoScripts()); err == nil {
		b, err = x.session.browser(r.Context(), caller)
	}
	entry := journal.Record{By: journal.Agent, Action: "script"}
	if err != nil {
		entry.Outcome = string(fault.From(err).Code)
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
	if x.session.Journal.Add(entry); err != nil {
		return
	}
	b.Owner(x.session.ID).NewDriverView(cdp.Driver{
		Placement: handler.Place(cdp.Placement{}, limits, x.session.host.Headless()),
		Held:      x.session.Supervision.Held,
		Admit:     x.session.Supervision.awaitResume,
		Deliver: func(from, to string) error {
			to, err := x.session.guardFor(caller, x.session.Limits()).Output(to)
			if err != nil {
				return err
			}
			return output.Writer{Files: &x.session.files, Policy: output.Replace}.Copy(from, to)
		},
	}).ServeHTTP(w, r)
}

// scripted reports whether a script is connected. It needs mu.
func (x *Scripts) scripted() bool { return x.endpoint != nil && x.endpoint.clients > 0 }

// close waits for the clients, whose context has ended. e may be nil.
func (e *endpoint) close() {
	if e != nil {
		e.Close()
		e.serving.Wait()
	}
}

// End closes the endpoint, and leaves the tabs. No call may be under way.
func (x *Scripts) End() {
	x.session.mu.Lock()
	ended := x.endpoint
	x.endpoint = nil
	x.session.endCalls(errReleased)
	x.session.mu.Unlock()
	ended.close()
}
