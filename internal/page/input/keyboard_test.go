package input

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestEditingKeysWorkOnEitherSystem(t *testing.T) {
	for _, c := range []struct {
		system, code string
		modifiers    kb.Modifier
		want         string
	}{
		{"darwin", "KeyA", kb.ModifierMeta, "selectAll"},
		{"darwin", "KeyA", kb.ModifierCtrl, "selectAll"},
		{"darwin", "KeyZ", kb.ModifierCtrl | kb.ModifierShift, "redo"},
		{"darwin", "ArrowLeft", kb.ModifierMeta | kb.ModifierShift, "moveToBeginningOfLineAndModifySelection"},
		{"darwin", "ArrowLeft", kb.ModifierCtrl, ""},
		{"darwin", "KeyA", kb.ModifierCtrl | kb.ModifierMeta, ""},
		{"linux", "KeyA", kb.ModifierMeta, "selectAll"},
		{"linux", "KeyA", kb.ModifierCtrl, ""}, // which Chromium does itself
	} {
		if got := editCommand(c.system, c.code, c.modifiers); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("Control+Shift++")
	f.Fuzz(func(t *testing.T, combination string) {
		keys, err := ParseKeys(combination)
		if err == nil && (len(keys) == 0 || len(keys) > strings.Count(combination, "+")+1) {
			t.Errorf("got %v", keys)
		}
	})
}
