package input

import (
	"strings"
	"testing"
)

func TestCombinationsAreReadAsModelsWriteThem(t *testing.T) {
	for given, want := range map[string]string{
		"ctrl+a": "ControlLeft KeyA", "Control + Shift + ArrowUp": "ControlLeft ShiftLeft ArrowUp", "Control++": "ControlLeft Equal",
		"return": "Enter", " ": "Space", "F12": "F12", "?": "Slash", "KeyQ": "KeyQ", "ā": "", "Numpad4": "Numpad4", "tab": "Tab",
	} {
		keys, err := ParseKeys(given)
		var codes []string
		for _, k := range keys {
			codes = append(codes, k.Code)
		}
		if got := strings.Join(codes, " "); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
	if _, err := ParseKeys("Shift+Escpe"); err == nil || !strings.Contains(err.Error(), "nearest is Escape") {
		t.Errorf("got %v", err)
	}
}
