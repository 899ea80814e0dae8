package form

import (
	"strings"
	"testing"
)

func TestFolded(t *testing.T) {
	for shown, want := range map[string]int{
		"": 0, "Apple|Pear": 0, "Item 5": 0, "Apple|+ 2 ...": 3, "+3": 3, "Apple +2": 3, "Apple|2 more": 3, "Apple|and 2 others": 3, "3 selected": 3,
	} {
		chosen := strings.FieldsFunc(shown, func(r rune) bool { return r == '|' })
		if got := (list{Chosen: chosen}).folded(); got != want {
			t.Errorf("%q holds %d, not %d", shown, got, want)
		}
	}
}
