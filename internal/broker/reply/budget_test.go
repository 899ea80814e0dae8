package reply

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestACutFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("a語\n"))).Draw(t, "text")
		room := size{rapid.IntRange(3, 40).Draw(t, "bytes"), rapid.IntRange(1, 5).Draw(t, "lines")}
		head, rest := split(s, room)
		if head+rest != s || !utf8.ValidString(head) || head == "" && s != "" || len(head) > room.bytes || len(slices.Collect(strings.Lines(head))) > room.lines {
			t.Errorf("got %q and %q", head, rest)
		}
	})
}

func TestShortPartsStayWhole(t *testing.T) {
	got := share(size{100, 10}, []size{{500, 2}, {10, 1}, {60, 50}})
	if want := []size{{45, 2}, {10, 1}, {45, 7}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
