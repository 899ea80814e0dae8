package capture

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTroublesAreThoseOfTheWatchAndOfItsRequests(t *testing.T) { synctest.Test(t, testTroubles) }

func testTroubles(t *testing.T) {
	l := New("main", nil)
	throw := func(text string) {
		l.hear("Runtime.exceptionThrown", `{"exceptionDetails":{"exceptionId":1,"text":%q}}`, text)
	}
	answer := func(id string, status int) {
		l.hear("Network.responseReceived", `{"requestId":%q,"response":{"status":%d}}`, id, status)
	}
	tells := func(want string) {
		t.Helper()
		var got []string
		now, late := l.TellTroubles()
		for i, troubles := range []Troubles{now, late} {
			for _, m := range troubles.Errors {
				got = append(got, strings.Repeat("late:", i)+m.Text)
			}
			for _, r := range troubles.Requests {
				got = append(got, strings.Repeat("late:", i)+r.URL)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("told %v, want %s", got, want)
		}
	}
	throw("before")
	l.request("0", "/before", "")
	l.Watch()
	answer("0", 500)
	throw("during")
	throw("during")
	l.log(str("no error"))
	for id, status := range map[string]int{"/fine": 200, "/bad": 404} {
		l.request(id, id, "")
		answer(id, status)
	}
	l.request("slow", "/slow", "")
	tells("[during /bad]")

	tells("[]")
	throw("debounced")
	l.Watch()
	throw("next")
	tells("[next late:debounced]")

	time.Sleep(aftermath)
	throw("last")
	tells("[late:last]")
	throw("between")
	answer("slow", 502)
	tells("[late:/slow]")
	tells("[]")
	l.WatchOn()
	tells("[between]")
}
