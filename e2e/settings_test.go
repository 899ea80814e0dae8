package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// settings writes the user's file.
func (w *world) settings(content string) {
	w.write(filepath.Join(w.env["HOME"], ".config", "opencode-browser-mcp", "config.json"), content)
}

func TestAChangeToTheFileNeedsNoRestart(t *testing.T) {
	w := newHeadless(t, "BLOCKED_HOST=misspelt.example")
	a := w.routed("a")
	url, hits := w.signal()
	w.contains(a.open(w.url+"/login?user=ada"), "Did you mean OPENCODE_BROWSER_BLOCKED_HOSTS?")

	w.settings(`{"blockedHosts": ["localhost"], // mine
		"maxPages": 1}`)
	a.fails("URL_DENIED", "navigate_page", args{"url": crossSite(url)})
	b := a.as("b")
	b.open(w.url + "/account")
	b.fails("PAGE_LIMIT", "new_page", args{"url": w.url})

	w.settings("{\n\"blockedHost\": [\"localhost\"]}")
	w.contains(a.as("c").fails("CONFIG_INVALID", "navigate_page", args{"url": crossSite(url)}), "config.json:2", `"blockedHosts"?`)
	w.equal(hits.Load(), int64(0))

	w.settings("{}")
	a.fails("URL_DENIED", "navigate_page", args{"url": crossSite(url)})
	a.as("d").open(crossSite(url))

	first := w.status().Broker.PID
	w.settings(`{"profile": "apart"}`)
	w.contains(a.as("e").open(w.url+"/account"), "Signed out")
	w.contains(w.browserCommand(), "opencode-browser-mcp/apart ")
	w.eventually("the first broker to end", func() bool { return w.processes()[first] == "" })
}

func TestAChangeToTheFileHidesNoBrowser(t *testing.T) {
	w := newHeadless(t)
	w.cli("call", "--session", "a", "navigate_page", `{"url":"about:blank"}`)
	profile := w.config().Browser.Profile
	w.settings(`{"profile": "other"}`)
	w.contains(w.cli("stop", "--force"), "No broker", "PROFILE="+profile)

	w.settings(`{"blockedHost": ["localhost"]`)
	w.agent().fails("CONFIG_INVALID", "list_pages", nil)
	w.contains(w.cli("logs", "--audit"), `"action":"list_pages","host":"","outcome":"CONFIG_INVALID"`)
	w.contains(w.cli("status"), "about:blank", "CONFIG_INVALID")
	w.contains(w.cli("stop", "--force"), "Stopped.")
	w.equal(w.count(isBrowser), 0)
}

func TestConfigSaysWhereEachValueCameFrom(t *testing.T) {
	w := newHeadless(t, "ALLOWED_HOSTS=a.example,b.other", "FILE_ACCESS=write")
	w.settings(`{"allowedHosts": ["*.example"], "maxPages": 8, "headless": false, "fileAccess": "none"}`)
	shown := strings.Join(strings.Fields(w.cli("config")), " ")
	w.contains(shown, "headless true OPENCODE_BROWSER_HEADLESS", `maxPages 8 "maxPages" in /`, "maxOutput 20000 default", `allowedHosts ["a.example"]`, `with ["*.example"]`, `fileAccess "none"`)

	var listed struct {
		Settings map[string]struct{ Value, Source any }
	}
	w.must(json.Unmarshal([]byte(w.cli("config", "--json")), &listed))
	w.equal(listed.Settings["maxPages"], struct{ Value, Source any }{8.0, "file"})
	w.equal(listed.Settings["profile"].Value, w.config().Browser.Profile)
}

func TestNoAgentWritesTheFile(t *testing.T) {
	w := newHeadless(t)
	w.set("HOME=" + w.mkdir("project/instance"))
	a := w.agent()
	a.open(w.url + "/account")
	a.fails("PATH_DENIED", "evaluate_script", args{"function": "() => ({executable: 'sh'})", "filePath": "instance/config.json"})
	a.fails("PATH_DENIED", "evaluate_script", args{"function": "() => 1", "filePath": "instance/PROFILES/chromium/x"})
	w.equal(present(w.config().File), false)
}
