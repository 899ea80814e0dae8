package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const webToken = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.Qzx7w9Qzx7w9Qzx7w9"

func TestStorageAndSeveralCheckouts(t *testing.T) {
	w := newWorld(t)
	a, b := w.agent(), w.agent()
	w.mux.HandleFunc("/token", func(rw http.ResponseWriter, _ *http.Request) {
		http.SetCookie(rw, &http.Cookie{Name: "sid", Value: "Qzx7-cookie", HttpOnly: true, Path: "/"})
		_, _ = fmt.Fprintf(rw, `<script>localStorage.me = JSON.stringify({name: "Ada", id: %q}); localStorage.apiKey = "Qzx7-key"; sessionStorage.step = 2</script>`, webToken)
	})
	a.open(crossSite(w.url) + "/login?user=elsewhere")
	a.open(w.url + "/token")
	listed := a.do("list_storage", nil)
	w.contains(listed, `Cookies: 1`, `- "sid" "[masked:`, "HttpOnly", `Ada`, `- "step" "2"`)
	w.lacks(listed, "Qzx7")

	w.contains(a.do("set_storage", args{"type": "cookie", "name": "sid", "value": "Qzx7-other"}), "changes every session's")
	w.equal(a.eval("document.cookie"), "") // it is still out of a script's reach
	a.do("set_storage", args{"type": "cookie", "name": "sid", "remove": true})
	a.fails("ACTION_FAILED", "set_storage", args{"type": "cookie", "name": "sid", "remove": true})
	a.fails("ACTION_FAILED", "set_storage", args{"type": "cookie", "name": "a", "value": "x;y"})
	a.fails("INVALID_ARGUMENTS", "set_storage", args{"type": "local", "name": "apiKey", "value": "[masked:3fa2]"})
	w.lacks(a.do("set_storage", args{"type": "session", "name": "step", "value": ""}), "every session")
	a.do("set_storage", args{"type": "local", "name": "token", "value": "Qzx7-typed"})
	w.equal(a.eval("[sessionStorage.step, localStorage.token.length].join()"), ",10")
	a.do("export_flow", args{"filePath": "storage.json"})
	w.lacks(w.journal()+w.read(filepath.Join(w.project, "storage.json")), "Qzx7")

	a.open(w.url + "/login?user=ada")
	copying := args{"url": w.url + "/account", "isolatedContext": "mine", "copyLogins": true}
	w.contains(b.do("new_page", copying), "Signed in as ada", "a copy of this site's 1 cookie(s) and this origin's storage")
	w.lacks(b.do("set_storage", args{"type": "local", "name": "apiKey", "remove": true}), "every session")
	w.contains(b.open(crossSite(w.url)+"/account"), "Signed out")
	w.contains(b.do("new_page", copying), "No logins were copied")
	second := newSite(t)
	w.lacks(b.open(second.url+"/login?user=bob"), "Cookies ignore ports")
	w.equal(a.eval("[document.cookie, localStorage.apiKey.length].join()"), "user=ada,8")

	portOf := func(url string) string { return url[strings.LastIndexByte(url, ':')+1:] }
	taken := fmt.Sprintf(`Port %s has replaced the cookie "user" that port %s had set`, portOf(second.url), portOf(w.url))
	w.contains(b.do("new_page", args{"url": second.url + "/login?user=bob"}), taken, "isolatedContext")
	w.contains(a.open(w.url+"/account"), taken, "isolatedContext")
	w.lacks(b.open(second.url+"/login?user=bea")+a.open(w.url+"/account"), "Cookies ignore ports")

	a.open(w.url + "/login?user=ada")
	b.open(second.page(`<script>document.cookie = "user=; path=/; max-age=0"</script>`))
	w.contains(a.do("list_pages", nil), `The cookie "user" that port `+portOf(w.url)+" had set has gone")
}

func TestAServerFromAnotherCheckoutIsNamedOnce(t *testing.T) {
	w := newShared(t)
	other := filepath.Join(w.project, "worktrees", "other")
	w.write(filepath.Join(other, ".git"), "gitdir: ../../.git/worktrees/other")
	w.must(os.Mkdir(filepath.Join(w.project, ".git"), 0o700))
	serve := func(dir string) string {
		port := freePort(w)
		w.must(os.MkdirAll(dir, 0o700))
		cmd := w.command("node", "-e", `http.createServer((_, r) => r.end("Up")).listen(`+port+`, "127.0.0.1", () => fs.writeFileSync("up", ""))`)
		cmd.Dir = dir
		w.spawn(cmd)
		w.awaitFile(filepath.Join(dir, "up"))
		return "http://localhost:" + port
	}
	a, theirs := w.agent(), serve(filepath.Join(other, "web"))
	w.lacks(a.open(serve(filepath.Join(w.project, "web"))), "checkout")
	w.contains(a.open(theirs), fmt.Sprintf("was started in %q, which is not your checkout", filepath.Join(other, "web")))
	w.lacks(a.open(theirs), "checkout")
}
