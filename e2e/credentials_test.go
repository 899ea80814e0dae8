package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

var tag = regexp.MustCompile(`\[masked:[0-9a-f]{4}\]`)

func TestCredentialsAreMaskedByNameAndDebuggingDataIsNot(t *testing.T) {
	w := newWorld(t)
	var reached atomic.Int64
	api := w.handle(func(rw http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		rw.Header().Set("Content-Type", "application/json")
		rw.Header().Set("X-Request-Id", "req-1234567890")
		_, _ = io.WriteString(rw, `{"refresh_token": "Qzx7-refresh", "author": "Ada Lovelace", "token_type": "Bearer"}`)
	})
	url := w.page(`<script>const secret = "Qzx" + 7 + "-value", api = "%s"
		const headers = {"X-Auth-Token": secret, "Private-Token": secret, apikey: secret}
		localStorage.accessToken = secret; document.cookie = "sessionid=" + secret + "; path=/"
		const form = new FormData(); form.set("password", secret)
		for (const body of [JSON.stringify({user: "ada", password: secret}), new URLSearchParams({password: secret}), form]) {
			fetch(api + "?access_token=" + secret, {method: "POST", headers, body}).then((r) => r.json()).then((answer) => {
				console.log(answer, "from", api + "?api_key=" + secret)
				document.body.append(answer.author + "!")
			})
		}</script><body>`, api)
	a := w.agent()
	a.open(url)
	a.do("wait_for", args{"text": strings.Repeat("Ada Lovelace!", 3)})
	said := a.do("list_network_requests", nil) + a.do("list_console_messages", nil) + a.do("get_console_message", args{"msgid": 1}) +
		a.eval("[document.cookie, {...localStorage}, Object.entries(localStorage)]")
	for i := range 3 {
		one := a.do("get_network_request", args{"reqid": a.requestTo("POST") + i})
		w.contains(one, "req-1234567890", `"author": "Ada Lovelace"`, `"token_type": "Bearer"`, "sessionid=[masked:")
		said += one
	}
	a.do("save_har", args{"filePath": "api.har"})
	w.lacks(said+w.read(filepath.Join(w.project, "api.har")), "Qzx7")
	w.equal(len(slices.Compact(slices.Sorted(slices.Values(tag.FindAllString(said, -1))))), 2)

	a.do("mock_requests", args{"rules": []args{{"har": "api.har", "method": "POST"}}})
	a.open(url)
	a.do("wait_for", args{"text": strings.Repeat("Ada Lovelace!", 3)})
	w.equal(reached.Load(), int64(3))

	a.do("mock_requests", args{"rules": []args{{"url": "/token", "json": args{"refresh_token": "Qzx7-mocked"}}}})
	a.open(w.page(`<input aria-label="API token">`) + "?access_token=Qzx7-given")
	a.do("emulate", args{"extraHttpHeaders": args{"Private-Token": "Qzx7-header"}})
	a.fill("textbox", "API token", "Qzx7-filled")
	for _, name := range []string{"flow.json", "flow.spec.ts"} {
		a.do("export_flow", args{"filePath": name})
		w.lacks(w.read(filepath.Join(w.project, name)), "Qzx7")
	}

	w.set("SHOW_SECRET_HEADERS=true")
	b := w.agent()
	b.open(url)
	w.contains(b.do("get_network_request", args{"reqid": b.requestTo("POST")}), "x-auth-token:Qzx7-value", "access_token=Qzx7-value")
}

func TestAConfirmationLinkCanBeFollowed(t *testing.T) {
	w := newWorld(t)
	token := strings.Repeat("Qzx7", 100)
	confirm := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(rw, "<title>Confirmed: %t</title>", r.FormValue("token") == token)
	})
	a := w.agent()
	a.open(w.page(`<a href="%s?token=%s">Confirm</a>`, confirm, token))
	w.contains(a.do("read_page", nil), token)
	clicked := a.do("click", target("link", "Confirm"))
	w.lacks(clicked+a.do("take_snapshot", nil)+a.do("list_pages", nil), "Qzx7")
	masked := w.match(`(http\S+)`, clicked)
	a.do("wait_for", args{"url": masked})
	w.contains(a.do("new_page", args{"url": masked}), "Confirmed: true")
	w.contains(a.fails("INVALID_ARGUMENTS", "navigate_page", args{"url": crossSite(masked)}), "at that origin")
	a.do("mock_requests", args{"rules": args{"url": masked, "body": "<title>Mocked</title>"}})
	w.contains(a.open(masked), "Mocked")
}

func TestExtraHeadersGoOnlyToTheSitesThatWereOpened(t *testing.T) {
	w := newWorld(t)
	echo := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Access-Control-Allow-Origin", "*")
		rw.Header().Set("Content-Type", "text/javascript")
		_, _ = fmt.Fprintf(rw, "globalThis.got = %q", r.Header.Get("Authorization"))
	})
	away := w.handle(func(rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, crossSite(echo), http.StatusFound) })
	gets := func(a *agent, url string) string {
		return a.eval(fmt.Sprintf(`new Promise((done) => document.head.append(Object.assign(document.createElement("script"),
			{src: %q, onload: () => done("got " + got)})))`, url))
	}
	url := w.page(`<a href="%s">Away</a>`, crossSite(w.page("Away")))
	a := w.agent()
	a.open(url)
	w.contains(a.do("emulate", args{"extraHttpHeaders": args{"Authorization": "my-own"}}), "so far: http://127.0.0.1.")
	w.equal(gets(a, echo), "got my-own")
	w.equal(gets(a, crossSite(echo)), "got ")
	w.equal(gets(a, away), "got ")
	w.contains(a.do("get_network_request", args{"reqid": a.requestTo("GET " + echo)}), "authorization:[masked:")
	a.do("click", target("link", "Away"))
	w.equal(gets(a, crossSite(echo)), "got ")
	a.open(crossSite(url))
	w.equal(gets(a, crossSite(echo)), "got my-own")
	a.do("emulate", args{"extraHttpHeaders": ""})
	w.equal(gets(a, crossSite(echo)), "got ")

	w.set("HEADER_HOSTS=localhost")
	b := w.agent()
	b.open(url)
	b.do("emulate", args{"extraHttpHeaders": args{"Authorization": "listed"}})
	w.equal(gets(b, crossSite(echo)), "got listed")
}

func TestWithScriptsForbiddenNoWayRunsOne(t *testing.T) {
	w := newWorld(t)
	w.write(w.config().File, `{"allowScripts": false}`)
	w.set("ALLOW_SCRIPTS=true") // which cannot widen the file's rule
	ran, hits := w.signal()
	script := "fetch('" + ran + "')"
	w.write(filepath.Join(w.project, "a.txt"), script)
	url := w.page(`<script src=/library></script><iframe src=/framed></iframe><script>new Worker("/worker")
		fetch("/api").then((r) => r.json()).then((said) => document.body.append(said))</script>`)
	a := w.agent()
	a.open(w.url + "/account")
	for _, call := range []struct {
		action string
		given  args
	}{
		{"evaluate_script", args{"function": "() => " + script}}, {"evaluate_script", args{"sourcePath": "a.txt", "format": "script"}},
		{"navigate_page", args{"url": url, "initScript": script}}, {"wait_for", args{"function": script}},
		{"navigate_page", args{"url": " JavaScript:" + script}}, {"new_page", args{"url": "javascript:" + script}},
		{"set_logpoints", args{"logpoints": "a.js:1 " + script}},
		{"mock_requests", args{"rules": args{"url": "/app.js", "body": script}}},
		{"mock_requests", args{"rules": args{"url": "/framed", "body": "<script>" + script + "</script>"}}},
	} {
		a.fails("SCRIPT_DENIED", call.action, call.given)
	}
	a.do("mock_requests", args{"rules": []args{
		{"url": "/api", "json": `"Mocked data"`}, {"url": "/library", "filePath": "a.txt"}, {"url": "/worker", "body": script},
	}})
	a.hears(a.open(url), "SCRIPT_DENIED")
	a.do("wait_for", args{"text": "Mocked data"})
	w.equal(hits.Load(), int64(0))
	out, _ := w.command(binary("opencode-browser"), "endpoint", "--session", "s").CombinedOutput()
	w.contains(string(out), "SCRIPT_DENIED")
}

func TestNoQuestionIsAcceptedUnlessTheCallSaysSo(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.open(w.page(`<title>Draft</title><input aria-label=Draft oninput="onbeforeunload = (e) => e.preventDefault()">`))
	for _, question := range []string{`confirm("Delete all?")`, `prompt("Delete all?", "yes")`} {
		said := a.do("evaluate_script", args{"function": "() => { answer = " + question + " }"})
		w.contains(said, "Delete all?", "handle_dialog")
		a.do("handle_dialog", args{"action": "dismiss"})
		w.equal(a.eval("!answer"), "true")
	}
	w.equal(a.do("evaluate_script", args{"function": `() => confirm("Sure?")`, "dialogAction": "accept"}), "true")
	w.contains(a.do("evaluate_script", args{"function": `() => (alert("Done"), 7)`}), "7\n", `alert: "Done"`)

	a.fill("textbox", "Draft", "unsaved")
	for _, leave := range []args{{"url": w.url + "/account"}, {"type": "reload"}} {
		w.contains(a.fails("NAVIGATION_FAILED", "navigate_page", leave), "Leave site?", `"handleBeforeUnload":"accept"`)
	}
	w.contains(a.fails("NAVIGATION_FAILED", "performance_start_trace", nil), "Leave site?")
	w.equal(a.eval(`document.querySelector("input").value`), "unsaved")
	w.contains(a.do("navigate_page", args{"url": w.url + "/account", "handleBeforeUnload": "accept"}), "Signed out")
}

func TestSlowAnAssertionThatPassesIsTrue(t *testing.T) {
	a := newShared(t).agent()
	wait := func(more args) reply {
		given := args{"text": "Total: $22", "timeout": 100}
		maps.Copy(given, more)
		return a.try("wait_for", given)
	}
	for _, filler := range []string{"", strings.Repeat("<p>Filler</p>", 4100)} {
		for page, there := range map[string]string{
			`<p>Total: $220`:                         "$220",
			`<p>Total: $22.50`:                       "$22.50",
			`<p>Total: $22&#x202f;000`:               "longer number",
			`<p><b>Total: $22</b><sup>.50</sup>`:     "",
			`<p aria-hidden=true>Total: $22<b>0</b>`: "",
			`<title>Total: $22</title>`:              "",
			`<button aria-label="Total: $22">x</button><input placeholder="Total: $22" value=x>`: "",
			`<div style="opacity: 0"><button>Total: $22</button></div>`:                          "hidden",
			`<p hidden>Total: $22`:                                    "hidden",
			`<details><summary>More</summary>Total: $22</details>`:    "hidden",
			`<details><summary>More</summary><p>Total: $22</details>`: "hidden",
			`<div hidden=until-found>Total: $22</div>`:                "hidden",
			`<select><option>None<option>Total: $22</select>`:         "hidden",
		} {
			a.open(a.page("%s", page+filler))
			if said := wait(nil); said.code() != "TIMEOUT" || filler == "" && !strings.Contains(said.text, there) {
				t.Errorf("%s, with %d more bytes: %s", page, len(filler), said.text)
			}
			if hiddenToo := wait(args{"visible": false}); filler == "" && hiddenToo.failed == (there == "hidden") {
				t.Errorf("%s, with hidden text: %s", page, hiddenToo.text)
			}
		}
		for _, page := range []string{
			`<span>Total: $22</span><span style="margin-left: 40px">3 items</span>`, `<input value="Total: $22">`, `<input type=submit value="Total: $22">`,
			`<p>Total: $22.`, `<p>Total: <b>$22</b></p>0`, `<details open><summary>More</summary>Total: $22</details>`,
		} {
			a.open(a.page("%s", page+filler))
			a.do("wait_for", args{"text": "Total: $22"})
		}
		a.open(a.page("%s", `<p>Total: $22&nbsp;000`+filler))
		a.do("wait_for", args{"text": "Total: $22 000"})
	}
}
