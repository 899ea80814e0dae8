// Package dashboard serves the page on which a person watches sessions and steps in.
//
// It listens only once asked, and only on loopback. Its own files are public. Everything
// else travels on a WebSocket that needs the token, or has an address that only that gives out. It makes no picture that is
// not on a screen.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

//go:embed web
var web embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Backend is what the dashboard shows and controls. It must be safe for concurrent use.
type Backend interface {
	Status(context.Context) *ipc.Status
	// Browser returns nil if none is running.
	Browser() *cdp.Browser
	Open(ctx context.Context, address string) error
	// Requests returns the IDs of those that wait for the person. It is cheap.
	Requests() []string
	Pause(session string, paused bool) error
	// TakeOver holds a session, if there is one of this name, and returns once its call has stopped.
	TakeOver(session string) (handBack func())
	// Conceal hides from every session a password that the person has typed.
	Conceal(typed string)
	Answer(session, request string, done bool) error
	// Decide answers a held write, and says what it has done.
	Decide(session, write string, choice ipc.Choice) (string, error)
	// Point tells a session what the person has pointed at in one of its tabs.
	Point(ownership.Session, ownership.Target, takeover.Picks) error
	Release(session string) error
	// NoteClosed records that the person has closed a session's tab, or taken it back.
	NoteClosed(ownership.Session, cdp.Tab)
	Journal() *journal.Journal
	// Latest returns a live session's last records.
	Latest(session string, n int) []journal.Record
	Lend(ctx context.Context, session, target string) error
}

// Server is safe for concurrent use.
type Server struct {
	backend Backend
	token   string
	viewers atomic.Int64
	port    atomic.Value
	dropped dropped
	files   files

	mu      sync.Mutex
	http    *http.Server
	end     context.CancelFunc
	running sync.WaitGroup
}

// New returns a server that is not listening.
func New(backend Backend) *Server {
	return &Server{backend: backend, token: rand.Text(), files: files{key: rand.Text()}}
}

// Port is "" until the server has been started.
func (s *Server) Port() string {
	port, _ := s.port.Load().(string)
	return port
}

// Viewers counts the pages that are open.
func (s *Server) Viewers() int { return int(s.viewers.Load()) }

// Start listens, if it does not already, and returns the page's address. The token
// is in the fragment, which no request carries.
func (s *Server) Start() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.http == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		s.port.Store(port)
		ctx, end := context.WithCancel(context.Background())
		server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
		s.http, s.end = server, end
		s.running.Go(func() { _ = server.Serve(listener) })
	}
	return "http://127.0.0.1:" + s.Port() + "/#" + s.token, nil
}

// Close ends every page's connection.
func (s *Server) Close() {
	s.mu.Lock()
	if s.http != nil {
		s.end()
		_ = s.http.Close()
	}
	s.mu.Unlock()
	s.running.Wait()
	s.dropped.endAll()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	// Any other name is a site that has pointed its own at this machine.
	ours := r.Host == "127.0.0.1:"+s.Port() || r.Host == "localhost:"+s.Port()
	switch origin := r.Header.Get("Origin"); {
	case !ours || origin != "" && origin != "http://"+r.Host:
		http.Error(w, "forbidden", http.StatusForbidden)
	case strings.HasPrefix(r.URL.Path, filesPath):
		s.files.serve(w, r, s.backend.Journal())
	case r.URL.Path != "/live":
		public, _ := fs.Sub(web, "web")
		http.FileServerFS(public).ServeHTTP(w, r)
	case origin == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Sec-WebSocket-Protocol")), []byte(s.token)) != 1:
		http.Error(w, "forbidden", http.StatusForbidden)
	default:
		s.running.Add(1)
		defer s.running.Done()
		if ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{s.token}}); err == nil {
			s.viewers.Add(1)
			defer s.viewers.Add(-1)
			(&viewer{backend: s.backend, dropped: &s.dropped, files: &s.files, ws: ws}).serve(r.Context())
		}
	}
}
