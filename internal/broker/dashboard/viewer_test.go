package dashboard

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// idle is a broker with no browser, which counts the looks at it.
type idle struct {
	Backend
	looks atomic.Int64
}

func (*idle) Browser() *cdp.Browser { return nil }

func (*idle) Journal() *journal.Journal { return journal.Open(os.DevNull) }

func (*idle) Requests() []string { return nil }

func (b *idle) Status(context.Context) *ipc.Status {
	b.looks.Add(1)
	return new(ipc.Status)
}

// pipeListener is a network inside the test's bubble.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return new(net.TCPAddr) }

func (l pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	l <- theirs
	return ours, nil
}

func TestOnlyRequestsAreLookedForWhileNobodyWatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend, network := new(idle), make(pipeListener)
		s := New(backend)
		s.port.Store("1")
		server := &http.Server{Handler: s}
		go func() { _ = server.Serve(network) }()
		defer func() { _ = server.Close() }()
		ws, _, err := websocket.Dial(t.Context(), "http://localhost:1/live", &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
			Subprotocols: []string{s.token}, HTTPHeader: http.Header{"Origin": {"http://localhost:1"}},
			HTTPClient: &http.Client{Transport: &http.Transport{DialContext: network.dial}},
		})
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			for wsjson.Read(t.Context(), ws, new(any)) == nil {
				continue
			}
		}()
		watch := func(on bool) func() error {
			return func() error { return wsjson.Write(t.Context(), ws, command{Do: "watch", On: on}) }
		}
		for _, step := range []struct {
			page string
			do   func() error
			busy bool
		}{{"shown", watch(true), true}, {"hidden", watch(false), false}, {"shown again", watch(true), true}, {"closed", ws.CloseNow, false}} {
			if err := step.do(); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			backend.looks.Store(0)
			time.Sleep(time.Minute)
			if looks := backend.looks.Load(); looks > 0 != step.busy {
				t.Errorf("%d looks in a minute with the page %s", looks, step.page)
			}
		}
	})
}
