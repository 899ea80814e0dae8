package desktop

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheTurnIsEachTabsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d Desktop
		theirs, agents := d.Shield("1"), d.Shield("2")
		d.Write(Content{Text: "copied"})
		done := agents.Act()
		theirs.onInput()
		agents.onInput()
		if !theirs.person || agents.person || !d.Shield("popup").person {
			t.Errorf("the person has the first tab: %t, and the second: %t", theirs.person, agents.person)
		}
		done()
		if theirs.offer() != nil || agents.offer()[Text] != "copied" {
			t.Errorf("their pages are offered %v and %v", theirs.offer(), agents.offer())
		}
		time.Sleep(2 * gestureLife)
		if agents.onInput(); agents.offer() != nil || !agents.person {
			t.Error("the agent's turn does not end")
		}
	})
}

func TestTooMuchEmptiesTheClipboardAndNothingLeavesIt(t *testing.T) {
	var d Desktop
	d.Write(Content{Text: "first"})
	if d.Write(Content{Text: ""}); d.Read()[Text] != "first" {
		t.Errorf("it holds %v", d.Read())
	}
	if d.Write(Content{Text: strings.Repeat("x", maxContent+1)}); d.Read() != nil || d.TellNews().Copied != nil {
		t.Error("the first is still there")
	}
}
