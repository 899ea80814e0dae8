package handler

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

func TestEveryActionHasAHandlerThatTakesItsExample(t *testing.T) {
	for _, a := range action.All() {
		_, args, err := action.Parse(a.Name, []byte(a.Example))
		if h := For(a); h == nil {
			t.Errorf("%s has no handler", a.Name)
		} else if err != nil || h.Check(args) != nil {
			t.Errorf("%s: %v, %v", a.Name, err, h.Check(args))
		}
	}
}

func TestAnEmulationReplacesAllButTheSizeAndTheHeaders(t *testing.T) {
	var now emulate.Settings
	for _, step := range []struct {
		args action.EmulateArgs
		want string
	}{
		{action.EmulateArgs{Device: "pixel 5", Viewport: "300x400", ColorScheme: "auto", ExtraHTTPHeaders: new(`{"X-Key":"secret"}`)},
			"Emulating device Pixel 5; viewport 300x400; extraHttpHeaders X-Key."},
		{action.EmulateArgs{Locale: "de_DE"}, "Emulating viewport 640x480; locale de-DE; extraHttpHeaders X-Key. Dropped: device."},
		{action.EmulateArgs{ExtraHTTPHeaders: new("")}, "Emulating viewport 640x480. Dropped: locale, extraHttpHeaders."},
	} {
		next, err := settingsFor(step.args, now)
		if got := (reply.Emulating{InForce: next.List(), Before: now.List()}).String(); got != step.want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, step.want)
		}
		now = next.Resized(640, 480)
	}
}

func TestPaginate(t *testing.T) {
	list := []int{1, 2, 3, 4, 5}
	for want, asked := range map[string]action.Paging{
		"[1 2 3 4 5] {0 0 0 0 false}": {},
		"[1 2] {0 3 1 5 false}":       {PageSize: 2},
		"[5] {2 3 5 5 false}":         {PageSize: 2, PageIdx: new(2)},
		"[1 2] {0 3 1 5 true}":        {PageSize: 2, PageIdx: new(3)},
		"[1 2 3 4 5] {0 1 1 5 false}": {PageIdx: new(0)},
	} {
		if got := fmt.Sprint(paginate(list, asked)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABodyThatWasNotSavedIsAnError(t *testing.T) {
	gone := &reply.Body{Err: capture.ErrGone}
	path := filepath.Join(t.TempDir(), "body")
	if err := saveBody(output.Writer{}, gone, "response", path, "", strings.Clone); !fault.Has(err, fault.ActionFailed) {
		t.Errorf("with a path: %v", err)
	}
	if err := saveBody(output.Writer{}, gone, "response", "", "", strings.Clone); err != nil {
		t.Errorf("with none: %v", err)
	}
}

func TestARequestForThePersonEndsBeforeCodexGivesUp(t *testing.T) {
	const codexLimit, toStartABrowser = 300 * time.Second, 20 * time.Second
	if askTimeout+toStartABrowser > codexLimit {
		t.Errorf("it waits for %v", askTimeout)
	}
}
