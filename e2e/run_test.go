package e2e

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// flow writes a file of steps, each an action and its arguments, and returns its name.
func (w *world) flow(name string, list ...any) string {
	var steps []args
	for i := 0; i < len(list); i += 2 {
		steps = append(steps, args{"action": list[i], "args": list[i+1]})
	}
	w.write(filepath.Join(w.project, name), text.Marshal(args{"steps": steps}))
	return name
}

func TestFlowsLeaveThePersonsLoginsAlone(t *testing.T) {
	w := newWorld(t)
	account := args{"url": w.url + "/account"}
	logout := args{"url": w.handle(func(rw http.ResponseWriter, r *http.Request) {
		http.SetCookie(rw, &http.Cookie{Name: "user", Path: "/", MaxAge: -1})
		http.Redirect(rw, r, "/account", http.StatusSeeOther)
	})}
	sees := func(text string) args { return args{"text": text, "timeout": 10_000} }
	var downloader atomic.Value
	download := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		downloader.Store(r.Header.Get("Cookie"))
		rw.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		_, _ = fmt.Fprint(rw, "a,b")
	})
	links := w.page(`<a href=/account target=_blank>Popup</a> <a href=%q>Export</a>`, download)
	a := w.routed("a")
	a.open(w.url + "/login?user=ada")

	other := w.flow("other.json", "navigate_page", account, "wait_for", sees("Signed out"),
		"navigate_page", args{"url": w.url + "/login?user=bob"}, "navigate_page", args{"url": links}, "click", target("link", "Popup"),
		"wait_for", args{"page": "t2", "text": "Signed in as bob"}, "click", args{"page": "t1", "target": args{"name": "Export"}},
		"list_downloads", args{}, "new_page", account, "wait_for", sees("Signed in as bob"))
	out := w.flow("out.json", "navigate_page", logout, "wait_for", sees("Signed out"))
	w.contains(w.cli("run", other, out), "2 passed, 0 failed\n")
	w.equal(downloader.Load(), "user=bob")
	w.contains(a.open(w.url+"/account"), "Signed in as ada")

	// Each of these signs out, and so needs a copy of its own.
	w.write(filepath.Join(w.project, "state.json"), `{"cookies": [{"name": "user", "value": "cy", "domain": "127.0.0.1"}]}`)
	w.cli("identity", "import", "cy", "state.json")
	cy := w.flow("cy.json", "navigate_page", account, "wait_for", sees("Signed in as cy"), "navigate_page", logout,
		"new_page", account, "wait_for", sees("Signed out"))
	w.contains(w.cli("run", "--identity", "cy", cy, cy), "2 passed")
	w.contains(w.refuses("run", "--identity", "cyy", cy), "The identities are cy")
	w.contains(w.refuses("run", "--identity", "cy", "--shared", cy), "not both")
	w.contains(a.open(w.url+"/account"), "Signed in as ada")

	// The second would sign the first out, if it did not wait for it.
	slow := w.flow("slow.json", "navigate_page", account, "wait_for", args{"function": "performance.now() > 2000"},
		"navigate_page", account, "wait_for", sees("Signed in as ada"))
	w.contains(w.cli("run", "--shared", slow, out), "2 passed")
	w.contains(a.open(w.url+"/account"), "Signed out")
}

func TestAnInterruptedRunSkipsTheFlowsThatNeverStarted(t *testing.T) {
	w := newWorld(t)
	url, visits := w.signal()
	waits := w.flow("waits.json", "navigate_page", args{"url": url}, "wait_for", args{"text": "Never", "timeout": patience.Milliseconds()})
	interrupted := func(flags ...string) string {
		var out bytes.Buffer
		cmd := w.command(binary("opencode-browser"), append([]string{"run", "--shared", waits, waits, waits}, flags...)...)
		cmd.Stdout = &out
		before := visits.Load()
		w.spawn(cmd)
		w.eventually("the first flow", func() bool { return visits.Load() > before })
		w.must(cmd.Process.Signal(syscall.SIGINT))
		_ = cmd.Wait()
		w.equal(cmd.ProcessState.ExitCode(), 1)
		return out.String()
	}
	printed := interrupted("--junit", "report.xml")
	w.contains(printed, "CANCELLED", "0 passed, 1 failed, 2 skipped")
	w.equal(strings.Count(printed, "skipped waits.json"), 2)
	var report struct {
		Suite struct {
			Errors  int        `xml:"errors,attr"`
			Skipped int        `xml:"skipped,attr"`
			Cases   []struct{} `xml:"testcase>skipped"`
		} `xml:"testsuite"`
	}
	w.must(xml.Unmarshal([]byte(w.read(filepath.Join(w.project, "report.xml"))), &report))
	w.equal(fmt.Sprint(report.Suite), "{1 2 [{} {}]}")
	var result struct {
		OK    bool
		Flows []struct{ OK, Skipped bool }
	}
	w.must(json.Unmarshal([]byte(interrupted("--json")), &result))
	w.equal(fmt.Sprint(result), "{false [{false false} {false true} {false true}]}")
}
