package capture

import (
	"fmt"
	"testing"
)

func TestTroublesAreThoseOfTheWatchAndOfItsRequests(t *testing.T) {
	l := New("main")
	throw := func(text string) {
		l.hear("Runtime.exceptionThrown", `{"exceptionDetails":{"exceptionId":1,"text":%q}}`, text)
	}
	answer := func(id string, status int) {
		l.hear("Network.responseReceived", `{"requestId":%q,"response":{"status":%d}}`, id, status)
	}
	tells := func(want string) {
		t.Helper()
		var got []string
		troubles := l.TellTroubles()
		for _, m := range troubles.Errors {
			got = append(got, m.Text)
		}
		for _, r := range troubles.Requests {
			got = append(got, r.URL)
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

	throw("between")
	answer("slow", 502)
	tells("[/slow]")
	tells("[]")
	l.WatchOn()
	tells("[between]")
}
