package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// newShared is newWorld for a test that only works in tabs of its own. It has its own project and site, in a browser
// that such tests share. So it must leave cookies, secrets and the browser's settings alone.
func newShared(t *testing.T) *world {
	t.Parallel()
	w := newWorldAlone(t)
	w.env = maps.Clone(sharedWorld().env)
	w.mux.HandleFunc("127.0.0.1/login", func(http.ResponseWriter, *http.Request) { t.Error("to sign in, a test needs a browser of its own") })
	return w
}

var sharedWorld = sync.OnceValue(func() *world {
	w := newWorldAlone(&sharing)
	w.display()
	w.flags(plainFrame)
	w.agent().open("about:blank") // which keeps the browser, and is the tab in front
	return w
})

// sharing stands for the test of the shared world, which lasts until all the others have ended.
var sharing lasting

type lasting struct {
	testing.TB
	cleanups []func()
	failed   atomic.Bool
}

func (*lasting) Name() string                      { return "the shared browser" }
func (*lasting) Helper()                           {}
func (l *lasting) Cleanup(f func())                { l.cleanups = append(l.cleanups, f) }
func (l *lasting) Failed() bool                    { return l.failed.Load() }
func (*lasting) Logf(format string, args ...any)   { fmt.Printf(format+"\n", args...) }
func (l *lasting) Error(args ...any)               { l.Errorf("%s", fmt.Sprint(args...)) }
func (*lasting) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (*lasting) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (l *lasting) Errorf(format string, args ...any) {
	l.failed.Store(true)
	l.Logf(format, args...)
}

// suite runs the tests, and then ends the shared world.
type suite struct{ *testing.M }

func (s suite) Run() int {
	code := s.M.Run()
	for _, cleanUp := range slices.Backward(sharing.cleanups) {
		cleanUp()
	}
	if sharing.Failed() {
		return 1
	}
	return code
}
