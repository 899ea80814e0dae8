package worker

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// endpoint is the loopback address that one worker takes for its browser. Any
// user of the machine can reach the port, so the path is a secret.
type endpoint struct {
	url     string
	path    string
	server  *http.Server
	served  chan struct{}
	handler atomic.Pointer[http.Handler]
}

// listen opens an endpoint whose connections end with ctx.
func listen(ctx context.Context) (*endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &endpoint{path: "/" + rand.Text(), served: make(chan struct{})}
	e.url = "ws://" + listener.Addr().String() + e.path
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

// Bind sets what the worker finds when it connects, which is at its first call.
func (e *endpoint) Bind(view http.Handler) { e.handler.Store(&view) }

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request) {
	view := e.handler.Load()
	_, fromPage := r.Header["Origin"] // browsers always send it; workers never do
	if view == nil || fromPage || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(e.path)) != 1 {
		http.Error(w, "forbidden", http.StatusForbidden)
		return
	}
	(*view).ServeHTTP(w, r)
}

func (e *endpoint) close() {
	_ = e.server.Close()
	<-e.served
}
