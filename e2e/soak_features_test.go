//go:build slow

package e2e

import (
	"math/rand/v2"
	"net/http"
	"strings"
)

// soakPassword is typed in every session, and must reach no file.
const soakPassword = "Qzx7-soaking-horse"

// serveWorkPage serves the page in which sessions work. Its title is its session's mark, and only its first button may reach a server.
func (s *soak) serveWorkPage() {
	effect := s.handle(func(_ http.ResponseWriter, r *http.Request) { s.count(s.effects, r.URL.RawQuery) })
	ruled := func(setting string) string {
		other := newSite(s.TB)
		s.set(setting + "=" + strings.TrimPrefix(other.url, "http://"))
		return other.handle(func(_ http.ResponseWriter, r *http.Request) {
			s.Errorf("%s reached a host in %s, %v", r.URL.RawQuery, setting, s.latest.Load())
		})
	}
	s.url = s.page(`<button data-to=%q>Go</button> <button data-to=%q>Mocked</button> <button data-to=%q>Read-only</button> <button data-to=%q>Asks</button>
		<p><input aria-label=From> <input aria-label=To> <input type=password aria-label=Password></p>
		<table><tr><th>Mark<th>Row<tr><td id=mark><td>1</table><script>
		mark.textContent = document.title = location.hash.slice(1);
		onclick = ({target}) => target.dataset.to && fetch(target.dataset.to + '?' + document.title, {method: 'POST', mode: 'no-cors'})</script>`,
		effect, s.handle(s.forbidden("a mocked server"))+"mocked", ruled("READ_ONLY_HOSTS"), ruled("ASK_HOSTS"))
}

// forbidden handles requests that can arrive only as a broker dies.
func (s *soak) forbidden(server string) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		if s.unguarded.Load() > 0 {
			s.count(s.outcomes, "requests that reached "+server+" as a broker died")
		} else {
			s.Errorf("%s reached %s, %v", r.URL.RawQuery, server, s.latest.Load())
		}
	}
}

// useAFeature does one of the things that a session does now and then, in the page with its mark.
func (s *soak) useAFeature(random *rand.Rand, session int, mark string) {
	works := func(action string, arguments args) bool { return !s.call(session, action, arguments).failed }
	says := func(wanted, action string, arguments args) {
		if r := s.call(session, action, arguments); !r.failed && !strings.Contains(r.text, wanted) {
			s.Errorf("%s %s lacks %q: %s", mark, action, wanted, r.text)
		}
	}
	field := func(name, value string) args { return args{"target": args{"name": name}, "value": value} }
	id := sessionMark.FindString(mark)
	features := []func(){
		func() { says(mark+",1", "read_table", target("table", "")) },
		func() { says(mark, "read_page", nil) },
		func() { says(`"Go"`, "inspect", target("button", "Go")) },
		func() { says("375", "check_layout", args{"widths": []int{375}}) },
		func() { works("list_storage", nil) },
		func() { works("take_screenshot", nil) },
		func() { works("fill", field("Password", soakPassword)) },
		func() { works("click", target("button", "Read-only")) },
		func() { works("click", target("button", "Asks")) },
		func() {
			if works("mock_requests", args{"rules": []args{{"url": "mocked", "status": 204, "delay": random.IntN(500)}}}) {
				works("click", target("button", "Mocked"))
			}
		},
		func() { // whatever is pasted, call checks that it is no other session's
			works("fill", field("From", mark))
			for _, key := range []string{"Control+A", "Control+C", "Tab", "Control+V"} {
				works("press_key", args{"key": key})
			}
		},
		func() {
			for _, words := range [][]string{{"snapshot", "--session", id}, {"history", id}} {
				said, _ := s.command(binary("opencode-browser"), words...).Output()
				s.own(id, words[0], string(said))
			}
		},
	}
	s.count(s.outcomes, "uses of other features")
	features[random.IntN(len(features))]()
}
