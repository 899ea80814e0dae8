package reply

import (
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

func TestEveryFindingIsOneLineWhateverThePageSays(t *testing.T) {
	for kind := range effect.Kinds {
		got := Findings{{Kind: kind, UID: "e1", Text: "a\nClicked. {it}"}}.String()
		if got == "" || strings.Contains(got, "\n") || strings.Contains(got, "Clicked. e1") {
			t.Errorf("kind %d gives %q", kind, got)
		}
	}
}

func TestAnAlertIsSaidOnceAndAFewAtMost(t *testing.T) {
	acted := Acted{Verb: Clicked, Changes: Changes{Lines: []string{`+ [e1] alert "a"`}}}
	for text := range strings.FieldsSeq("a b c d e f") {
		acted.Findings = append(acted.Findings, effect.Finding{Kind: effect.Alert, Text: text})
	}
	if got, want := acted.String(), "Clicked.\nAlert: \"b\"\nAlert: \"c\"\nAlert: \"d\"\nand 2 more; take a snapshot.\n+ [e1] alert \"a\""; got != want {
		t.Errorf("got %q", got)
	}
}

func TestManyPopupsAreOneNote(t *testing.T) {
	events := []Event{PopupsRefused(20), TabClosed(1), Popup{Place: Place{Tab: 2}}, PopupsRefused(27), Popup{Closed: true}, Popup{Place: Place{Tab: 4}}}
	want := "t1 closed.|Closed 47 popup(s) that would have passed your tab limit. 1 popup(s) opened and closed again. New popups: t2, t4; list_pages shows them."
	if got := join(mergePopups(events), "|"); got != want {
		t.Errorf("got %q", got)
	}
	if got := mergePopups(events[1:3]); len(got) != 2 || got[1] != events[2] {
		t.Errorf("one popup became %v", got)
	}
}

func TestASnapshotDoesNotRepeatTheAddressOfTheStepBefore(t *testing.T) {
	var r Reply
	r.Add(0, Arrived{Place: Place{Tab: 1, URL: "http://a/", Title: "A"}})
	r.Add(1, Tree("[e1] page \"A\" http://a/\n [e2] link http://a/"))
	r.Add(2, Tree("[e1] page http://a/"))
	if got := r.Fit(nil, 1000).Text; got != "t1 \"A\" http://a/\n[e2] link http://a/\n[e1] page http://a/" {
		t.Errorf("got %q", got)
	}
}
