package input

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAnExcerptShowsWhereTheValuesDiffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		same := rapid.StringOfN(rapid.RuneFrom([]rune("aé😀")), 0, 1000, -1).Draw(t, "same")
		got := Excerpt(same+"#"+strings.Repeat("z", 500), same+"!")
		if !strings.Contains(got, "#") || !utf8.ValidString(got) || len(got) > MaxHeld+2*len("…") {
			t.Errorf("got %q", got)
		}
	})
}
