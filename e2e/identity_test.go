package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// accounts serves a page whose title is its cookies and its stored token. With ?NAME it first signs that in.
func (w *world) accounts() (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	w.mux.HandleFunc("/{$}", func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	return w.handle(func(rw http.ResponseWriter, r *http.Request) {
		var values []string
		for _, c := range []http.Cookie{{Name: "a", HttpOnly: true}, {Name: "b", MaxAge: 3600, SameSite: http.SameSiteStrictMode}, {Name: "__Host-c", Secure: true, Partitioned: true}} {
			if c.Value, c.Path = r.URL.RawQuery, "/"; c.Value != "" {
				http.SetCookie(rw, &c)
			} else if held, err := r.Cookie(c.Name); err == nil {
				values = append(values, held.Value)
			}
		}
		rw.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = fmt.Fprintf(rw, `<script>if (location.search) localStorage.token = "é</scr" + "ipt>" + location.search;
			document.title = "[%s] " + localStorage.token</script>`, strings.Join(values, " "))
	}), requests
}

func signedIn(name string) string { return fmt.Sprintf("[%s %[1]s %[1]s] é</script>?%[1]s", name) }

// playwrightState has Playwright start from one storage state and return a page's title, then sign in and save another.
func (w *world) playwrightState(from, url, login, to string) string {
	w.Helper()
	flags, _ := shellquote.Split(testenv.Offline)
	script := filepath.Join(repo, "e2e", "state.mjs")
	out, err := w.command("node", script, w.chromium(), text.Marshal(flags), url, from, login, to).CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestSlowIdentitiesGoToAndFromPlaywright(t *testing.T) {
	w := newHeadless(t)
	url, strays := w.accounts()
	playwright := func(from, user, to string) string { return w.playwrightState(from, url, url+"?"+user, to) }
	playwright("", "admin", "admin.json")
	w.contains(w.cli("identity", "import", "admin", "admin.json"), "3 cookie(s)", "1 origin(s)")
	w.cli("identity", "export", "admin", "exported.json")
	w.contains(playwright("exported.json", "customer", "customer.json"), signedIn("admin"))
	w.cli("identity", "import", "customer", "customer.json")
	w.equal(w.cli("identity", "list"), "admin\ncustomer\n")
	stored := filepath.Join(w.config().Identities(), "admin.json")
	before := w.read(stored)
	for _, path := range []string{stored, filepath.Join(w.project, "exported.json")} {
		info, _ := os.Stat(path)
		w.equal(info.Mode().Perm(), os.FileMode(0o600))
	}

	a := w.routed("a")
	b := a.as("b")
	w.contains(a.do("new_page", args{"url": url, "identity": "admin"}), signedIn("admin"))
	w.contains(b.do("new_page", args{"url": url, "identity": "customer"}), signedIn("customer"))
	w.contains(b.do("new_page", args{"url": url}), "[] undefined")
	a.open(url + "?other")
	w.contains(a.do("new_page", args{"url": url, "identity": "admin"}), signedIn("other"))
	w.contains(b.do("new_page", args{"url": url, "identity": "admin"}), signedIn("admin"))
	w.contains(b.do("list_pages", nil), `[identity "customer"]`)
	w.equal(w.read(stored), before)
	w.equal(strays.Load(), int64(0))
	w.contains(w.cli("tabs"), "You have no tabs")

	w.contains(a.fails("INVALID_ARGUMENTS", "new_page", args{"url": url, "identity": "../admin"}), "admin, customer")
	a.fails("INVALID_ARGUMENTS", "new_page", args{"url": url, "isolatedContext": "identity:customer"})
	a.fails("PATH_DENIED", "navigate_page", args{"url": "file://" + stored})
	w.write(filepath.Join(w.project, "old.json"), `{"cookies": [{"name": "a", "value": "b", "domain": "127.0.0.1", "expires": 1000}]}`)
	w.cli("identity", "import", "old", "old.json")
	w.contains(a.do("new_page", args{"url": url, "identity": "old"}), "1 of the jar's cookies had expired")
	w.cli("identity", "remove", "old")
	w.contains(w.refuses("identity", "export", "old", "x.json"), "admin, customer")
}

func TestAPersonSignsInAsAnIdentityByHand(t *testing.T) {
	w := newHeadless(t)
	w.display()
	w.personal()
	url, _ := w.accounts()
	w.contains(w.refuses("identity", "save", "admin"), "open --identity")
	w.cli("open", "--identity", "admin", url)
	w.contains(w.refuses("identity", "save", "admin"), "Sign in first")
	p := w.person()
	p.at(url).call("", "Page.navigate", args{"url": url + "?admin"})
	w.eventually("the sign-in", func() bool { return strings.Contains(p.tab(url+"?admin").Title, "é") })
	p.close(url + "?admin") // its only window
	w.eventually("it to close", func() bool { return len(p.tabs()) == 0 })
	w.contains(w.cli("identity", "save", "admin"), "3 cookie(s)", "1 origin(s)")
	w.cli("stop", "--force")

	a := w.agent()
	w.contains(a.open(url), "[] undefined")
	w.contains(a.do("new_page", args{"url": url, "identity": "admin"}), signedIn("admin"))
	w.cli("open", "--identity", "admin", w.url+"/login?user=more")
	w.eventually("the page", func() bool { return strings.Contains(w.cli("tabs"), "Signed in as more") })
	w.contains(w.cli("identity", "save", "admin"), "4 cookie(s)", "1 origin(s)")
	w.cli("identity", "remove", "admin")
	w.cli("open", "--identity", "admin", w.url+"/account")
	w.eventually("a fresh start", func() bool { return strings.Contains(w.cli("tabs"), "Signed out") })
	w.cli("stop", "--force")
}

func TestAFullDiskIsNamedAndCostsNoSignIn(t *testing.T) {
	w := newWorld(t)
	dir := w.config().Identities()
	w.must(os.MkdirAll(dir, 0o700))
	a := w.contained(fmt.Sprintf("mount -t tmpfs -o size=4k none %s && echo full > %[1]s/filler", dir))
	a.do("list_pages", nil)
	w.cli("open", "--identity", "admin", w.url+"/login?user=ada")
	w.showsOwn("Signed in as ada")
	w.contains(w.refuses("identity", "save", "admin"), "ACTION_FAILED", "admin.json: no space left on device", "run the command again")
	w.must(os.Remove(fmt.Sprintf("/proc/%d/root%s/filler", a.adapter.Process.Pid, dir)))
	w.contains(w.cli("identity", "save", "admin"), "1 cookie(s)")
	w.cli("stop", "--force")
}

// showsOwn waits for a tab of the person's.
func (w *world) showsOwn(title string) {
	w.Helper()
	w.eventually(title, func() bool { return strings.Contains(w.cli("tabs"), title) })
}

func TestAListOfCookiesFromAnExtensionSignsIn(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.project, "cookies.json"),
		`[{"domain": "127.0.0.1", "hostOnly": true, "name": "user", "value": "cy", "path": "/", "sameSite": null, "session": true}]`)
	w.cli("identity", "import", "cy", "cookies.json")
	w.equal(w.agent().titleAs("cy", w.url+"/account"), "Signed in as cy")
}
