package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func (w *world) gone() {
	w.Helper()
	w.eventually("every process to end", func() bool { return len(w.processes()) == 0 })
}

func TestBrowserClosesAfterTheLastClientAndKeepsItsLogin(t *testing.T) {
	w := newHeadless(t)
	first, second := w.agent(), w.agent()
	first.open(w.url + "/login?user=ada")
	second.open(w.url + "/account")
	browser := w.status().Browser.PID
	first.leave()
	w.eventually("the first client to go", func() bool { return w.status().Broker.Clients == 1 })
	w.equal(second.eval("document.title"), "Signed in as ada")
	w.equal(w.status().Browser.PID, browser)

	second.leave()
	w.gone()
	w.equal(len(leftovers(w.dir)), 0)
	w.contains(w.read(filepath.Join(w.config().Browser.Profile, "Default", "Preferences")), `"exit_type":"Normal"`)
	w.contains(w.agent().open(w.url+"/account"), "Signed in as ada")
}

func TestRuntimeFilesArePrivate(t *testing.T) {
	w := newHeadless(t)
	w.agent().open(w.url + "/account")
	paths := w.config().Paths
	for _, path := range []string{paths.Runtime, paths.Home, paths.Data, paths.State(), paths.Log(), w.config().Browser.Profile} {
		info, err := os.Stat(path)
		w.must(err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestStatusReleaseAndStop(t *testing.T) {
	w := newHeadless(t)
	w.equal(w.cli("status", "--json"), "{\"running\": false}\n")
	w.equal(w.cli("release", "nobody"), "")
	w.contains(w.cli("stop"), "No broker")
	w.equal(len(w.processes()), 0)

	a := w.routed("ses_a")
	b := a.as("ses_b")
	a.open(w.url + "/login?user=ada")
	b.open(w.url + "/account")
	a.lease()
	w.contains(w.cli("status"), "ses_a (worker ", "ses_b (no worker)", `* t1   "Signed in as ada" `+w.url+"/account", "headless")
	w.contains(w.cli("status", "--json"), `"running": true`, `"id": "ses_b"`, `"title": "Signed in as ada"`, fmt.Sprintf(`"pid": %d`, w.status().Browser.PID))

	hung := a.hang()
	w.cli("release", "ses_a")
	w.cli("release", "ses_a")
	w.coded("CANCELLED", <-hung)
	w.equal(len(w.status().Sessions), 1)
	w.equal(b.eval("document.title"), "Signed in as ada")

	w.equal(w.cli("stop"), "Stopped.\n")
	w.equal(w.count(isBroker)+w.count(isBrowser)+w.count(isWorker), 0)
	w.contains(b.open(w.url+"/account"), `t2 "Signed in as ada"`)

	misused := w.command(binary("opencode-browser"), "release", "ses_a", "ses_b")
	_ = misused.Run()
	w.equal(misused.ProcessState.ExitCode(), 2)
}

func TestStartUpFailuresReachTheUser(t *testing.T) {
	for setting, want := range map[string][2]string{
		"MAX_PAGES=many":              {"CONFIG_INVALID", "OPENCODE_BROWSER_MAX_PAGES"},
		"EXECUTABLE=/no/such/browser": {"BROWSER_NOT_FOUND", "/no/such/browser"},
		"HEADLESS=false":              {"NO_DISPLAY", "OPENCODE_BROWSER_HEADLESS"},
	} {
		t.Run(want[0], func(t *testing.T) {
			w := newHeadless(t, setting)
			a := w.agent()
			w.contains(a.fails(want[0], "navigate_page", args{"url": w.url}), want[1])
			w.equal(a.tool("help", nil).failed, false)
		})
	}
}
