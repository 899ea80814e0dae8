package dashboard

import (
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

func TestATakeOverFollowsItsOwnPopupsAndComesBack(t *testing.T) {
	over := takeOver{known: []ownership.Target{"a", "b", "old"}, trail: []ownership.Target{"", "a"}}
	// Each tab is its name, and then its opener's.
	for _, step := range []struct{ open, want string }{
		{"a b old<a", "a"}, {"a b stranger<b lone", "a"}, {"a b p<a", "p"}, {"a b p<a q<p", "q"}, {"a b q<p", "q"}, {"a b", "a"}, {"b", ""},
	} {
		var tabs []cdp.Tab
		for word := range strings.FieldsSeq(step.open) {
			name, from, _ := strings.Cut(word, "<")
			tabs = append(tabs, cdp.Tab{Tab: ownership.Tab{Target: ownership.Target(name)}, From: ownership.Target(from)})
		}
		if present, ok := over.advance(tabs); string(present.Target) != step.want || ok != (step.want != "") {
			t.Errorf("with %s the person is in %q, want %q", step.open, present.Target, step.want)
		}
	}
}
