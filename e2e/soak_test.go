//go:build slow

package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
)

var soakFor = flag.Duration("soak", 30*time.Second, "how long the soak test runs")

const (
	soakSessions, soakAdapters = 64, 4
	soakDeadline               = 60 * time.Second
	// soakPause is the longest between a session's rounds. With less, two cores would only queue.
	soakPause = 30 * time.Second
	// longSoak is the least that gives a verdict on memory.
	longSoak = 5 * time.Minute
)

// soak is many sessions at work on unruly pages, while their processes are killed and their files deleted at random.
type soak struct {
	*world
	url string
	// unruly are pages that fight being closed, and try to reach a blocked host.
	unruly []string
	// unguarded counts the brokers that have been killed and not yet replaced.
	unguarded atomic.Int64
	latest    atomic.Pointer[blow]
	adapters  [soakAdapters]atomic.Pointer[agent]

	mu       sync.Mutex
	outcomes map[string]int
	kills    map[string]int
	effects  map[string]int
	slowest  time.Duration
}

// blow is one that the soak has dealt.
type blow struct {
	victim string
	at     time.Time
}

func (b *blow) String() string { return fmt.Sprint(time.Since(b.at), " after the blow to ", b.victim) }

func TestSlowSoak(t *testing.T) {
	w := newWorldAlone(t, "LOG=info", "LINGER_SECONDS=5", "BLOCKED_HOSTS=localhost", fmt.Sprint("OPERATION_SECONDS=", soakDeadline.Seconds()))
	s := &soak{world: w, outcomes: map[string]int{}, kills: map[string]int{}, effects: map[string]int{}}
	s.serveWorkPage()
	w.personal()
	w.flags("--disable-popup-blocking")
	s.serveUnrulyPages()
	for i := range s.adapters {
		s.adapters[i].Store(w.routed(""))
	}

	end := time.Now().Add(*soakFor)
	var sessions sync.WaitGroup
	for i := range soakSessions {
		sessions.Go(func() { s.work(i, end) })
	}
	memory := s.wreak(end)
	sessions.Wait()

	for i := range soakSessions + 1 {
		s.release(i)
	}
	for mark, times := range s.effects {
		if times > 1 {
			t.Errorf("the click %s ran %d times", mark, times)
		}
	}
	if journal := w.journal(); !strings.Contains(journal, `"click"`) || strings.Contains(journal, soakPassword) {
		t.Error("the journal lacks the clicks, or holds the password")
	}
	t.Logf("seed %d, %v: kills %v", *seed, *soakFor, s.kills)
	t.Logf("calls %v; the slowest took %v of %v", s.outcomes, s.slowest.Round(time.Millisecond), soakDeadline)
	if third := len(memory) / 3; *soakFor >= longSoak {
		early, late := median(memory[third:2*third]), median(memory[2*third:])
		t.Logf("the last broker's memory: %d MB in the middle of its life, %d MB at the end", early>>20, late>>20)
		if late > early+early/5 {
			t.Error("the broker's memory grows")
		}
	}
}

func (s *soak) serveUnrulyPages() {
	blocked := crossSite(s.handle(s.forbidden("the blocked host")))
	for i, mischief := range []string{
		`setTimeout(() => location.reload(), Math.random() * 100)`,
		`setInterval(() => { for (let i = 0; i < 200; i++) console.log('x'.repeat(1000)) }, 50)`,
		`opener || setInterval(() => open(location.href), 400)`,
		`setTimeout(() => { for (;;) alert('again') }, 300)`,
	} {
		s.unruly = append(s.unruly, s.page(`<body><script>const blocked = %q + location.search + "/%d/";
			const reach = () => {
				fetch(blocked + "fetch", {mode: 'no-cors'}).catch(() => {});
				new WebSocket(blocked.replace('http', 'ws') + "socket");
				document.body.replaceChildren(Object.assign(document.createElement('iframe'), {src: blocked + "frame"}));
			};
			reach(); setInterval(reach, 300); onpagehide = () => navigator.sendBeacon(blocked + "beacon"); %s</script>`, blocked, i, mischief))
	}
}

// release ends a session, and asks the browser itself whether any tab has outlived it.
func (s *soak) release(session int) {
	id := fmt.Sprintf("session%d-", session)
	s.eventually(id+" to be released", func() bool { // with a broker to hear it
		return !s.call(session, "list_pages", nil).failed && s.command(binary("opencode-browser"), "release", id).Run() == nil && s.tabOf(id) == ""
	})
	s.count(s.outcomes, "releases")
}

// tabOf returns the address of a tab that has a session's mark, or "".
func (s *soak) tabOf(id string) string {
	port, _ := os.ReadFile(filepath.Join(s.config().Browser.Profile, "DevToolsActivePort"))
	first, _, _ := strings.Cut(string(port), "\n")
	response, err := http.Get("http://127.0.0.1:" + first + "/json/list")
	if err != nil {
		return "" // the browser has gone, and its tabs with it
	}
	defer func() { _ = response.Body.Close() }()
	var tabs []struct{ Type, URL string }
	_ = json.NewDecoder(response.Body).Decode(&tabs)
	for _, tab := range tabs {
		if tab.Type == "page" && strings.Contains(tab.URL, id) {
			return tab.URL
		}
	}
	return ""
}

func median(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (s *soak) count(counts map[string]int, key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts[key]++
}

var sessionMark = regexp.MustCompile(`session\d+-`)

// call runs an action, and checks what must hold however that ends.
func (s *soak) call(session int, action string, arguments args) reply {
	id, started := fmt.Sprintf("session%d-", session), time.Now()
	r := s.adapters[session%soakAdapters].Load().as(id).try(action, arguments)
	took := time.Since(started)
	s.count(s.outcomes, cmp.Or(r.code(), "ok"))
	s.mu.Lock()
	s.slowest = max(s.slowest, took)
	s.mu.Unlock()
	if took > soakDeadline+10*time.Second {
		s.Errorf("%s %s took %v", id, action, took)
	}
	s.own(id, action, r.text)
	if r.failed {
		time.Sleep(200 * time.Millisecond) // as a model would think
	}
	return r
}

// own checks that an answer has nothing of another session's.
func (s *soak) own(id, action, answer string) {
	if slices.ContainsFunc(sessionMark.FindAllString(answer, -1), func(mark string) bool { return mark != id }) {
		s.Errorf("%s %s was answered from another's tab: %s", id, action, answer)
	}
}

// soakLessees is how many sessions use a worker too.
const soakLessees = 2

var buttonUID = regexp.MustCompile(`\[(e\d+)\] button`)

// work goes on past the end until a whole round has succeeded.
func (s *soak) work(session int, end time.Time) {
	random := rand.New(rand.NewPCG(*seed, uint64(session)))
	pause := func() { time.Sleep(time.Duration(random.Int64N(int64(min(soakPause, *soakFor))))) }
	for round := 0; time.Now().Before(end.Add(3 * patience)); round++ {
		mark := fmt.Sprintf("session%d-%d", session, round)
		if round == 0 || time.Now().Before(end) {
			pause()
		}
		switch luck := random.IntN(16); {
		case luck < 2 && time.Now().Before(end):
			s.count(s.outcomes, "visits to unruly pages")
			s.call(session, "navigate_page", args{"url": s.unruly[random.IntN(len(s.unruly))] + "?" + mark})
			time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
			if luck == 0 {
				s.call(session, "close_page", nil)
			}
			s.release(session)
		case luck < 6:
			s.call(session, "close_page", nil)
		}
		opened := s.call(session, "navigate_page", args{"url": fmt.Sprintf("%s?%d#%s", s.url, round, mark)})
		if opened.code() == "PAGE_NOT_FOUND" {
			s.call(session, "new_page", args{"url": "about:blank"})
		}
		if opened.failed {
			continue
		}
		if uid := buttonUID.FindStringSubmatch(s.call(session, "take_snapshot", nil).text); uid != nil {
			s.call(session, "click", args{"uid": uid[1]})
		}
		if random.IntN(2) == 0 {
			s.useAFeature(random, session, mark)
		}
		if random.IntN(4) == 0 {
			s.call(session, "list_console_messages", nil)
		}
		if session < soakLessees && random.IntN(4) == 0 {
			s.call(session, "get_css_styles", target("button", "Go"))
		}
		title := s.call(session, "evaluate_script", args{"function": "() => document.title", "waitForStableDom": false})
		if !title.failed && !strings.HasPrefix(title.text, `"`+mark+`"`) {
			s.Errorf("%s found %s", mark, title.text)
		}
		if !title.failed && time.Now().After(end) {
			return
		}
	}
	s.Errorf("session %d did not recover", session)
}

// wreak kills until the end, and returns samples of the last broker's memory. In
// a long run it spares that broker for the second half.
func (s *soak) wreak(end time.Time) (memory []int64) {
	random := rand.New(rand.NewPCG(*seed, soakSessions))
	var victims []string
	for time.Now().Before(end) {
		time.Sleep(time.Second + time.Duration(random.Int64N(int64(min(*soakFor/10, 10*time.Second)))))
		spare := *soakFor >= longSoak && time.Until(end) < *soakFor/2
		if len(victims) == 0 {
			victims = []string{"worker", "adapter", "broker", "browser", "stop", "files"}
			random.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
		}
		victim, status := victims[0], s.status()
		if victims = victims[1:]; status.Browser == nil {
			continue
		}
		if spare {
			if memory = append(memory, proc.Resident(status.Broker.PID)); victim == "broker" || victim == "stop" {
				continue
			}
		}
		s.count(s.kills, victim)
		s.latest.Store(&blow{victim, time.Now()})
		switch victim {
		case "worker":
			if workers := s.pids(isWorker); len(workers) > 0 {
				_ = syscall.Kill(workers[random.IntN(len(workers))], syscall.SIGKILL)
			}
		case "adapter":
			s.kill(s.adapters[random.IntN(soakAdapters)].Swap(s.routed("")).adapter.Process.Pid)
		case "browser":
			s.kill(status.Browser.PID)
		case "broker":
			s.unguarded.Add(1)
			s.keepsALogin(func() { s.kill(status.Broker.PID) })
			s.unguarded.Add(-1)
		case "files":
			paths := s.config().Paths
			_ = os.RemoveAll([]string{paths.Socket(), paths.Note(), paths.State(), paths.Browser(), paths.Data, paths.Runtime}[random.IntN(6)])
			s.eventually("the files", func() bool { return present(paths.Socket(), paths.Note(), paths.State(), paths.Browser()) })
		case "stop":
			s.keepsALogin(func() { s.cli("stop") })
		}
	}
	return memory
}

func (s *soak) keepsALogin(through func()) {
	visit := func(path string) (r reply) {
		s.eventually(path, func() bool {
			r = s.call(soakSessions, "navigate_page", args{"url": s.world.url + path})
			return !r.failed
		})
		return r
	}
	user := fmt.Sprint("user", time.Now().Unix()) // a longer cookie would be masked, once a session has listed it
	visit("/login?user=" + user)
	through()
	s.contains(visit("/account").text, "Signed in as "+user)
}
