package routine

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestStopEndsTheGoroutineAndWaits(t *testing.T) {
	returned := make(chan struct{})
	Beside(t.Context(), func(ctx context.Context) {
		<-ctx.Done()
		close(returned)
	})()
	if !Ended(returned) {
		t.Error("stop returned first")
	}
}

func TestAPanicGoesOnInTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "boom\n") || !strings.Contains(cause, "routine_test.go") {
			t.Errorf("recovered %s", cause)
		}
	}()
	Beside(t.Context(), func(context.Context) { panic("boom") })()
}
