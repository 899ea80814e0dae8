package emulate

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

func TestAViewportIsReadAsItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side, flag := rapid.IntRange(1, maxSide), rapid.Bool()
		v := Viewport{side.Draw(t, "w"), side.Draw(t, "h"), rapid.Float64Range(0.1, maxScale).Draw(t, "scale"), flag.Draw(t, "m"), flag.Draw(t, "t"), flag.Draw(t, "l")}
		if got, err := ParseViewport(v.String()); got != v {
			t.Errorf("%v gave %v, %v", v, got, err)
		}
	})
}

func TestBadSettingsAreRefused(t *testing.T) {
	refused := func(given string, err error) {
		if !fault.Has(err, fault.InvalidArguments) {
			t.Errorf("%s gave %v", given, err)
		}
	}
	for _, given := range []string{"390", "0x1", "1x99999999999999999999", "1x1x0", "1x1,phone", "1x1x2x3"} {
		_, err := ParseViewport(given)
		refused(given, err)
	}
	for _, given := range []string{"91,0", "0,181", "NaN,0", "1", "1,2,3"} {
		_, err := ParsePosition(given)
		refused(given, err)
	}
	for _, given := range []string{"[]", `{"a":1}`, `{"a b":"c"}`, `{"a":"b\nc"}`} {
		_, err := ParseHeaders(given)
		refused(given, err)
	}
}

func TestOnlyWhatDiffersIsSent(t *testing.T) {
	phone := State{Settings: Settings{Size: Viewport{Width: 375, Height: 667, Scale: 1}, Locale: "de"}}
	zoomed := phone
	zoomed.Zoom = 1.5
	if commands := Commands(cdp.Process{}, phone, phone); commands != nil {
		t.Errorf("no change gave %v", commands)
	}
	if commands := Commands(cdp.Process{}, phone, zoomed); len(commands) != 1 || fmt.Sprint(commands[0].Params)[:10] != "{563 1001 " {
		t.Errorf("a zoom gave %v", commands)
	}
}
