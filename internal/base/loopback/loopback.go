// Package loopback gives a DevTools library an address to take for its browser's.
//
// Any user of the machine can reach the port, so the path is a secret, and no web page is served.
package loopback

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Endpoint is safe for concurrent use.
type Endpoint struct {
	// URL has the form that libraries expect of Chromium's.
	URL string

	path    string
	server  *http.Server
	served  chan struct{}
	handler atomic.Pointer[http.Handler]
}

// Listen opens an endpoint whose connections end with ctx.
func Listen(ctx context.Context) (*Endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &Endpoint{path: "/devtools/browser/" + rand.Text(), served: make(chan struct{})}
	e.URL = "ws://" + listener.Addr().String() + e.path
	e.server = &http.Server{
		Handler:           http.HandlerFunc(e.serve),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
	}
	e.server.SetKeepAlivesEnabled(false)
	go func() {
		defer close(e.served)
		_ = e.server.Serve(listener)
	}()
	return e, nil
}

// Bind sets what a client finds when it connects.
func (e *Endpoint) Bind(view http.Handler) { e.handler.Store(&view) }

func (e *Endpoint) serve(w http.ResponseWriter, r *http.Request) {
	view := e.handler.Load()
	_, fromPage := r.Header["Origin"] // browsers always send it; libraries never do
	if view == nil || fromPage || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(e.path)) != 1 {
		http.Error(w, "forbidden", http.StatusForbidden)
		return
	}
	(*view).ServeHTTP(w, r)
}

// Close stops listening.
func (e *Endpoint) Close() {
	_ = e.server.Close()
	<-e.served
}
