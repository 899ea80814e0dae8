package ipc

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

func listen(t *testing.T, cfg *config.Config) *Listener {
	t.Helper()
	l, err := Listen(cfg.Paths)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Release)
	return l
}

// serve hands each admitted connection to f, until the test ends.
func serve(t *testing.T, l *Listener, f func(*Conn)) {
	var wg sync.WaitGroup
	wg.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			f(conn)
			_ = conn.Close()
		}
	})
	t.Cleanup(func() {
		l.Close()
		wg.Wait()
	})
}

func admit(Hello) error { return nil }

func TestOneListenerHoldsAProfile(t *testing.T) {
	cfg := testenv.Config(t)
	first := listen(t, cfg)
	if _, err := Listen(cfg.Paths); !errors.Is(err, ErrLocked) {
		t.Fatalf("a second listener got %v", err)
	}
	first.Release()
	if _, err := Dial(t.Context(), cfg, Hello{}); !errors.Is(err, ErrNoBroker) {
		t.Errorf("dialling after the release gave %v", err)
	}
	if _, err := os.Stat(cfg.Paths.Lock()); err != nil {
		t.Errorf("the lock file must stay: %v", err)
	}
	listen(t, cfg)
}

func TestTheSocketsDirectoryIsPrivate(t *testing.T) {
	cfg := testenv.Config(t)
	if err := errors.Join(os.MkdirAll(cfg.Paths.Runtime, 0o700), os.Chmod(cfg.Paths.Runtime, 0o777)); err != nil {
		t.Fatal(err)
	}
	l := listen(t, cfg)
	if info, err := os.Stat(cfg.Paths.Runtime); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
	l.Release()

	if err := os.Symlink(t.TempDir(), cfg.Paths.Runtime); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(cfg.Paths); !fault.Has(err, fault.ConfigInvalid) {
		t.Errorf("a planted link gave %v", err)
	}
}

func TestAnotherUserIsTurnedAway(t *testing.T) {
	cfg := testenv.Config(t)
	l := listen(t, cfg)
	l.uid++
	serve(t, l, func(*Conn) { t.Error("the connection was admitted") })
	if _, err := Dial(t.Context(), cfg, Hello{}); !errors.Is(err, ErrNoBroker) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherProtocolIsToldSo(t *testing.T) {
	cfg := testenv.Config(t)
	serve(t, listen(t, cfg), func(c *Conn) { _ = c.Greet(admit) })
	socket, err := net.Dial("unix", cfg.Paths.Socket())
	if err != nil {
		t.Fatal(err)
	}
	conn := newConn(socket)
	defer func() { _ = conn.Close() }()
	var welcome Welcome
	if err := errors.Join(conn.Send(Hello{Release: version.Release - 1}), conn.Receive(&welcome)); err != nil {
		t.Fatal(err)
	}
	if welcome.Error == nil || welcome.Error.Code != fault.VersionMismatch || welcome.Release != version.Release-1 {
		t.Errorf("got %+v", welcome)
	}
}

// One that was taken for older would be killed while its browser saves the logins.
func TestABrokerThatIsEndingIsNotTakenForAnOlderOne(t *testing.T) {
	cfg := testenv.Config(t)
	serve(t, listen(t, cfg), func(c *Conn) {
		_ = c.Receive(new(Hello))
		c.Dismiss()
	})
	if _, err := Dial(t.Context(), cfg, Hello{}); !errors.Is(err, ErrNoBroker) {
		t.Errorf("got %v", err)
	}
}

func TestACallFailsWhenTheBrokerHangsUp(t *testing.T) {
	cfg := testenv.Config(t)
	serve(t, listen(t, cfg), func(c *Conn) { _ = errors.Join(c.Greet(admit), c.Receive(new(Request))) })
	client, err := Dial(t.Context(), cfg, Hello{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if response := client.Send(Request{Op: OpCall})(t.Context()); response.Error == nil || response.Error.Code != fault.BrokerLost {
		t.Errorf("got %+v", response)
	}
}

// The broker admits only its own protocol, and a refusal is silent or coded.
func FuzzHandshake(f *testing.F) {
	f.Add([]byte(`{"protocol":1,"version":"9","env":{"HOME":"/"},"holds":true,"new":[]}`))
	f.Add([]byte(`{"protocol":2}`))
	f.Add([]byte(`{"protocol":"1"}`))
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Fuzz(func(t *testing.T, hello []byte) {
		near, far := net.Pipe()
		var wg sync.WaitGroup
		defer wg.Wait()
		var admitted *Hello
		wg.Go(func() { _, _ = far.Write(append(hello, '\n')) })
		wg.Go(func() {
			_ = newConn(near).Greet(func(h Hello) error { admitted = &h; return nil })
			_ = near.Close()
		})
		var welcome Welcome
		err := newConn(far).Receive(&welcome)
		if welcomed := err == nil && welcome.Error == nil; welcomed != (admitted != nil) || welcomed && admitted.Release != version.Release {
			t.Errorf("admitted %+v, and answered %+v, %v", admitted, welcome, err)
		}
	})
}

func TestAPeerThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		started := time.Now()
		if err := newConn(ours).Send(Response{}); !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(started) != writeTimeout {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
		if _, err := theirs.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("the connection is still open: %v", err)
		}
	})
}
