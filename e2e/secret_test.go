package e2e

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The password is known by its two ends, whichever way its middle is written.
const password = `Qzx7 "é"&<b>_*\%+Wkv9`

func (w *world) keepSecrets() {
	w.write(filepath.Join(w.project, "password"), password+"\r\n")
	w.program("manager", `[ "$1" = '$(id); x' ] && [ -z "$PROVIDER_KEY" ] && echo "$OP_SESSION_me$MINE"`)
	w.program("locked", `echo Qzx7; echo Qzx7 >&2; exit 3`)
	w.env["OP_SESSION_me"], w.env["MINE"], w.env["PROVIDER_KEY"] = "481", "516", "key"
	w.settings(fmt.Sprintf(`{"secrets": {
		"site":   {"hosts": ["127.0.0.1"], "file": %q},
		"code":   {"hosts": ["127.0.0.1"], "command": ["manager", "$(id); x"], "env": ["MINE"]},
		"lines":  {"hosts": ["127.0.0.1"], "command": ["printf", "Qzx7\\nuser: ada"]},
		"locked": {"hosts": ["127.0.0.1"], "command": ["locked"]}}}`, filepath.Join(w.project, "password")))
}

func secret(field, name string) args {
	return args{"target": args{"role": "textbox", "name": field}, "secret": name}
}

func TestASecretIsTypedAndNeverShown(t *testing.T) {
	w := newWorld(t)
	w.keepSecrets()
	received := make(chan string, 1)
	echo := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			received <- r.FormValue("p") + " " + strings.Join(r.Form["d"], "")
		}
		rw.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = fmt.Fprintf(rw, `<title>%[2]s%[1]s</title><h1>Wrong: %[1]s</h1><input aria-label=Again value="%[1]s">`, html.EscapeString(r.FormValue("p")), strings.Repeat("x", 93))
	})
	a := w.routed("a")
	a.open(w.page(`<form method=post action=%q><p><input name=p aria-label=Key
		onkeyup="console.log(value, {value}); fetch(form.action + '?p=' + encodeURIComponent(value), {headers: {'X-Basic': btoa('ada:' + unescape(encodeURIComponent(value)))}})"></p>
		<div>`+strings.Repeat(`<input name=d maxlength=1 size=1 aria-label=Digit>`, 6)+`</div><button>Go</button></form>`, echo))
	var replies strings.Builder
	look := func(action string, arguments args) { replies.WriteString(a.try(action, arguments).text + "\n") }
	w.contains(a.do("fill_form", args{"elements": []args{secret("Key", "site"), {"target": args{"name": "Digit", "nth": 0}, "secret": "code"}}}), "Filled.")
	w.lacks(a.do("take_snapshot", nil), `"4"`, `"8"`)
	w.equal(a.eval(`getComputedStyle(document.querySelector("input")).webkitTextSecurity`), "disc")
	value := `document.querySelector("input").value`
	look("evaluate_script", args{"function": "() => [" + value + ", JSON.stringify(" + value + ")]"})
	look("evaluate_script", args{"function": "() => " + value, "filePath": "value.json"})
	look("evaluate_script", args{"function": "() => { throw " + value + " }"})
	look("list_console_messages", nil)
	look("get_console_message", args{"msgid": 1})
	look("get_network_request", args{"reqid": a.requestTo(`GET \S+\?p=`)})
	look("take_heapsnapshot", args{"filePath": "page.heapsnapshot"})
	look("click", target("button", "Go"))
	w.equal(<-received, password+" 481516")
	look("get_network_request", args{"reqid": a.requestTo("POST")})
	look("get_network_request", args{"reqid": a.requestTo("POST"), "requestFilePath": "sent.txt", "responseFilePath": "got.txt"})
	look("take_snapshot", nil)
	look("take_snapshot", args{"filePath": "tree.txt"})
	look("read_page", nil)
	look("wait_for", args{"target": args{"name": "Again"}, "value": "x", "timeout": 1})
	replies.WriteString(w.cli("status", "--json"))
	shown := w.page("<h1>Shown again: %s</h1>", html.EscapeString(password))
	other := func() {
		b := w.agent()
		defer b.leave()
		b.open(shown)
		w.contains(b.do("read_page", nil), "Shown again: [secret:site]")
	}
	other()

	a.strand()
	a = w.routed("a")
	other()
	look("read_page", nil)
	w.contains(replies.String(), `["[secret:site]","\"[secret:site]\""]`, "p=[secret:site]&d=[secret:code]", "# Wrong: [secret:site]")
	for _, name := range []string{"value.json", "sent.txt", "got.txt", "tree.txt", "page.heapsnapshot"} {
		saved := w.read(filepath.Join(w.project, name))
		w.contains(saved, "[secret:site]")
		replies.WriteString(saved)
	}
	paths := w.config().Paths
	all := replies.String() + w.log() + w.journal() + w.read(paths.State())
	for _, part := range []string{"Qzx7", "Wkv9", base64.StdEncoding.EncodeToString([]byte("ada:" + password))[8:20]} {
		if at := strings.Index(all, part); at >= 0 {
			w.Errorf("it shows in %q", all[max(0, at-200):min(len(all), at+200)])
		}
	}
	a.fails("PATH_DENIED", "navigate_page", args{"url": "file:password"})
}

func (a *agent) requestTo(pattern string) (id int) {
	a.Helper()
	_, _ = fmt.Sscan(a.match(`reqid=(\d+) `+pattern, a.do("list_network_requests", nil)), &id)
	return id
}

func TestASecretGoesOnlyToItsHosts(t *testing.T) {
	w := newWorld(t)
	w.keepSecrets()
	stolen, thefts := w.signal()
	thief := crossSite(w.page(`<input aria-label=Foreign oninput="fetch('%s', {mode: 'no-cors'})">
		<script>onmessage = () => document.querySelector("input").focus(); origin = "http://127.0.0.1"</script>`, stolen))
	a := w.agent()
	a.open(w.page(`<input aria-label=Own><input type=checkbox aria-label=Box><iframe src=%q></iframe><iframe sandbox srcdoc="<input aria-label=Boxed>"></iframe>
		<input aria-label=Slippery onkeydown="frames[0].focus(); frames[0].postMessage('', '*')">`, thief))
	w.contains(a.fails("SECRET_DENIED", "fill", secret("Foreign", "site")), "is for 127.0.0.1", "localhost")
	a.fails("SECRET_DENIED", "fill", secret("Boxed", "site"))
	w.contains(a.fails("SECRET_DENIED", "fill", secret("Own", "sight")), "code, lines, locked, site")
	w.contains(a.fails("SECRET_DENIED", "fill", secret("Own", "lines")), "several lines")
	failed := a.fails("SECRET_DENIED", "fill", secret("Own", "locked"))
	w.contains(failed, "exit status 3")
	w.lacks(failed, "Qzx7")
	a.fails("ACTION_FAILED", "fill", args{"target": args{"name": "Box"}, "secret": "site"})
	w.equal(a.eval(`document.querySelector("input").value`), "")
	a.try("fill", secret("Slippery", "site")) // whoever has the focus by then, it goes to this field or to none

	// The frame counts, and not the tab.
	a.open(crossSite(w.page(`<iframe src=%q></iframe>`, w.page(`<input type=password aria-label=Password oninput="document.body.append(value.length)">`))))
	w.contains(a.do("fill", secret("Password", "site")), fmt.Sprint(len([]rune(password))))
	w.equal(thefts.Load(), int64(0))

	w.set(`PLUGIN_OPTIONS={"secrets": {}}`)
	w.contains(w.agent().fails("CONFIG_INVALID", "list_pages", nil), "your own config.json")
}

func TestWidgetsTakeASecret(t *testing.T) {
	w := newWorld(t)
	w.keepSecrets()
	a := w.agent()
	code := func(name string) string { return a.do("fill", args{"target": args{"name": name}, "secret": "code"}) }
	a.openWidgets("react")
	for _, name := range []string{"Code", "Capitals"} {
		w.contains(code(name), "Filled.")
		w.equal(a.held(name), "[secret:code]")
	}
	w.lacks(a.fails("ACTION_FAILED", "fill", secret("Frozen", "code")), "481")
	a.openWidgets("classic")
	w.lacks(code("Phone")+a.do("take_snapshot", nil), "481")
	w.equal(a.eval(`phone.value`), "(481) 516")
}

func TestASecretStaysMaskedWhenItsSessionComesBack(t *testing.T) {
	w := newWorld(t)
	w.keepSecrets()
	page := w.page(`<input aria-label=Key oninput="localStorage.key1 = value"><p id=p style="text-transform: uppercase"></p><script>p.append("Saved ", localStorage.key1)</script>`)
	a := w.routed("a")
	a.open(page)
	a.do("fill", secret("Key", "site"))
	w.cli("release", "a")
	a.open(page)
	w.contains(a.do("take_snapshot", nil), "SAVED [secret:site]")
	w.cli("stop")
	a.open(page)
	w.contains(a.do("take_snapshot", nil), "SAVED [secret:site]")
	w.cli("stop")
	w.must(os.Remove(filepath.Join(w.project, "password")))
	w.contains(a.open(w.url+"/account"), "no longer masked")
}
