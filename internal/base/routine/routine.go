// Package routine runs a goroutine for as long as its caller needs it.
//
// A panic in that goroutine never ends the program: it goes on in the caller,
// where whatever recovers the caller's own panics finds it.
package routine

import (
	"context"
	"fmt"
	"runtime/debug"
)

// Beside starts f. The caller must call stop, once: it ends f's context and waits
// for f to return.
func Beside(ctx context.Context, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	panicked := make(chan error, 1)
	go func() {
		defer close(panicked)
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
		}()
		f(ctx)
	}()
	return func() {
		cancel()
		if err := <-panicked; err != nil {
			panic(err)
		}
	}
}

// Ended reports whether done is closed, without waiting.
func Ended(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
