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
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// endpoint is where scripts join the session.
type endpoint struct {
	*loopback.Endpoint
	serving sync.WaitGroup
	// clients is guarded by the session's lock.
	clients int
}

// Endpoint returns the address of the session's view for scripts, which lasts until the session is released.
func (s *Session) Endpoint(ctx context.Context, caller Caller) (string, error) {
	s.mu.Lock()
	if s.limits, s.used = s.limits.Narrow(caller.Client), time.Now(); s.caller.Client == nil {
		s.caller = caller
	}
	s.mu.Unlock()
	if err := s.guardFor(caller, s.Limits()).NoScripts(); err != nil {
		return "", fault.From(err).Advise("An endpoint runs scripts. Use a session for which allowScripts is true.")
	}
	if _, err := s.browser(ctx, caller); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endpoint == nil {
		address, err := loopback.Listen(s.calls)
		if err != nil {
			return "", err
		}
		e := &endpoint{Endpoint: address}
		e.Bind(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serveScript(e, caller, w, r) }))
		s.endpoint = e
	}
	return s.endpoint.URL, nil
}

// browser makes the running browser the session's, outside a call.
func (s *Session) browser(ctx context.Context, caller Caller) (*cdp.Browser, error) {
	b, err := s.host.Browser(ctx, caller.Client)
	if err == nil {
		s.Attach(b)
	}
	return b, err
}

func (s *Session) serveScript(e *endpoint, caller Caller, w http.ResponseWriter, r *http.Request) {
	now, err := caller.Client.Current()
	s.mu.Lock()
	if s.endpoint != e {
		s.mu.Unlock()
		http.Error(w, "the session has ended", http.StatusGone)
		return
	} else if err == nil {
		s.limits = s.limits.Narrow(now)
	}
	e.clients++
	e.serving.Add(1)
	limits := s.limits
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		e.clients, s.used = e.clients-1, time.Now()
		e.serving.Done()
	}()

	var b *cdp.Browser
	if err = cmp.Or(err, s.guardFor(caller, limits).NoScripts()); err == nil {
		b, err = s.browser(r.Context(), caller)
	}
	entry := ipc.Activity{Time: time.Now(), Session: string(s.id), Action: "script", Outcome: "ok"}
	if err != nil {
		entry.Outcome = string(fault.From(err).Code)
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
	if s.host.Audit(entry); err != nil {
		return
	}
	b.NewDriverView(s.id, cdp.Driver{
		Placement: handler.Place(cdp.Placement{}, limits, s.host.Headless()),
		Held:      s.Held,
		Admit:     s.awaitResume,
		Deliver: func(from, to string) error {
			to, err := s.guardFor(caller, s.Limits()).Output(to)
			if err != nil {
				return err
			}
			return output.Writer{Files: &s.files, Policy: output.Replace}.Copy(from, to)
		},
	}).ServeHTTP(w, r)
}

// scripted reports whether a script is connected. It needs mu.
func (s *Session) scripted() bool { return s.endpoint != nil && s.endpoint.clients > 0 }

// close waits for the clients, whose context has ended. e may be nil.
func (e *endpoint) close() {
	if e != nil {
		e.Close()
		e.serving.Wait()
	}
}

// EndScripts closes the endpoint, and leaves the tabs. No call may be under way.
func (s *Session) EndScripts() {
	s.mu.Lock()
	ended := s.endpoint
	s.endpoint = nil
	s.endCalls(errReleased)
	s.mu.Unlock()
	ended.close()
}
