package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// databaseApp serves database.js.
func (w *world) databaseApp() string {
	script := w.serve("text/javascript", w.read(filepath.Join(repo, "e2e", "database.js")))
	return w.page(`<script type=module src=%q></script>`, strings.TrimPrefix(script, w.url))
}

// titleAs opens a page as an identity, and returns its title once it has one.
func (a *agent) titleAs(identity, url string) string {
	a.Helper()
	a.do("new_page", args{"url": url, "identity": identity})
	a.do("wait_for", args{"function": "document.title", "timeout": patience.Milliseconds()})
	return a.eval("document.title")
}

func TestSlowASignInInIndexedDBGoesToAndFromPlaywright(t *testing.T) {
	w := newWorld(t)
	url := w.databaseApp()
	w.cli("open", "--identity", "ada", url+"?ada")
	w.showsOwn("ada is in, whole")
	saved := w.cli("identity", "save", "ada")
	w.contains(saved, "IndexedDB for 1")
	w.lacks(saved, "lacks")
	a := w.routed("a")
	w.equal(a.titleAs("ada", url), "ada is in, whole")

	w.cli("identity", "export", "ada", "ada.json")
	w.contains(w.playwrightState("ada.json", url, url+"?bob", "bob.json"), "ada is in, whole")
	w.contains(w.cli("identity", "import", "bob", "bob.json"), "IndexedDB for 1")
	w.equal(a.titleAs("bob", url), "bob is in, whole")
	w.equal(a.as("b").titleAs("ada", url), "ada is in, whole")

	// Opened again and saved from another site, it keeps what it had.
	w.cli("open", "--identity", "bob", crossSite(w.url)+"/login?user=bob")
	w.showsOwn("Signed in as bob")
	w.contains(w.cli("identity", "save", "bob"), "1 cookie(s)", "IndexedDB for 1")
	w.equal(a.as("b").titleAs("bob", url), "bob is in, whole")

	w.write(filepath.Join(w.project, "odd.json"), strings.Replace(w.read(filepath.Join(w.project, "ada.json")), `"bi":`, `"unheard":`, 1))
	w.cli("identity", "import", "odd", "odd.json")
	w.contains(a.fails("ACTION_FAILED", "new_page", args{"url": url, "identity": "odd"}), "malformed")
	w.cli("stop", "--force")
}

func TestWhatAnIdentityLeavesOutIsNamed(t *testing.T) {
	w := newWorld(t)
	w.cli("open", "--identity", "tab", w.page(`<script>sessionStorage.token = "Qzx7"; document.title = "Only here"</script>`))
	w.showsOwn("Only here")
	w.contains(w.refuses("identity", "save", "tab"), "the session storage of "+w.url, "lend that tab")

	w.cli("open", "--identity", "ada", w.page(`<script type=module>
		sessionStorage.token = localStorage.kept = "Qzx7"; localStorage.packed = "\ud800";
		await (await navigator.storage.getDirectory()).getFileHandle("notes", {create: true}); await caches.open("pages");
		const key = await crypto.subtle.generateKey({name: "AES-GCM", length: 128}, false, ["encrypt"]);
		const opening = indexedDB.open("app"), loop = JSON.parse('{"__proto__": "\\ud800"}');
		loop.self = loop;
		opening.onupgradeneeded = () => {
			const auth = opening.result.createObjectStore("auth"), mail = opening.result.createObjectStore("mail");
			auth.put(key, "key"); auth.put({token: "Qzx7", photo: new Blob(["x"]), zero: -0, loop}, "user");
			for (let i = 0; i < 9; i++) mail.put("x".repeat(2 ** 20), i);
		};
		opening.onsuccess = () => document.title = "Ready"</script>`))
	w.showsOwn("Ready")
	saved := w.cli("identity", "save", "ada")
	w.contains(saved, "Saved ada", "the session storage of "+w.url,
		`a non-extractable CryptoKey in the IndexedDB store "app/auth" of `+w.url,
		`a Blob in the IndexedDB store "app/auth"`, `the records of the IndexedDB store "app/mail" (an origin keeps 8 MB)`,
		`item "packed"`, "private file system", "cache storage")
	w.lacks(saved, "Qzx7")
	w.equal(w.agent().titleAs("ada", w.page(`<script>indexedDB.open("app").onsuccess = (e) => {
		e.target.result.transaction("auth").objectStore("auth").getAll().onsuccess = (e) => {
			const [{token, zero, loop}, ...others] = e.target.result;
			document.title = [localStorage.kept, token, 1 / zero, loop.self === loop, loop.__proto__ === "\ud800", others.length];
		}}</script>`)), "Qzx7,Qzx7,-Infinity,true,true,0")
	w.cli("stop", "--force")
}

func TestASignInOutlastsItsBroker(t *testing.T) {
	for _, name := range []string{"window", "headless", "attached"} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			var profile string
			if name == "attached" {
				profile, _ = w.everyday("--remote-debugging-port=0 about:blank")
			} else {
				w.personal()
				profile = w.config().Browser.Profile
			}
			if name == "window" {
				w.display()
			}
			accounts, _ := w.accounts()
			app := crossSite(w.databaseApp())
			w.cli("open", "--identity", "ada", accounts+"?ada")
			w.showsOwn("é</script>?ada")
			// The first site is only on the broker's record, since its tab closes.
			w.cli("open", "--identity", "ada", w.url+"/account")
			p := w.personAt(profile)
			tab := p.at(w.url + "/account")
			tab.call("", "Page.navigate", args{"url": "data:text/html,<title>Blank</title>"})
			w.showsOwn("Blank")
			tab.call("", "Page.resetNavigationHistory", nil)
			p.close(accounts + "?ada")
			w.kill(w.status().Broker.PID)

			// The second is only in a tab's history, since no broker sees the visit.
			tab.call("", "Page.navigate", args{"url": app + "?ada"})
			w.eventually("the sign-in", func() bool { return strings.Contains(p.tab(app+"?ada").Title, "ada is in") })
			tab.call("", "Page.navigate", args{"url": "data:text/html,Done"})
			w.contains(w.cli("identity", "save", "ada"), "3 cookie(s), local storage for 1 origin(s), and IndexedDB for 1")
			a := w.agent()
			w.equal(a.titleAs("ada", app), "ada is in, whole")
			w.equal(a.titleAs("ada", accounts), signedIn("ada"))
			w.cli("stop", "--force")
			if name != "attached" {
				w.contains(w.refuses("identity", "save", "ada"), "no sign-in")
			}
		})
	}
}
