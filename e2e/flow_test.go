package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// playwright runs the project's tests under the real runner, and reports whether they passed.
func (w *world) playwright() (output string, passed bool) {
	flags, _ := shellquote.Split(testenv.Offline)
	_ = os.Symlink(filepath.Join(repo, "e2e", "node_modules"), filepath.Join(w.project, "node_modules"))
	w.write(filepath.Join(w.project, "playwright.config.mjs"), fmt.Sprintf(
		`export default {workers: 1, reporter: "line", use: {launchOptions: {executablePath: %q, args: %s}}}`, w.chromium(), text.Marshal(flags)))
	cmd := w.command("node", "node_modules/@playwright/test/cli.js", "test")
	cmd.Env = append(cmd.Env, "TMPDIR="+w.mkdir("playwright-tmp"), "FORCE_COLOR=0")
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func TestSlowFromABugToARegressionTest(t *testing.T) {
	w := newWorld(t)
	bundles, err := widgetPages()
	w.must(err)
	var fixed atomic.Bool
	app := http.NewServeMux()
	app.Handle("/orders.js", bundles)
	app.HandleFunc("/api/orders", func(rw http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(rw, `["Order 7", "Order 70"]`) })
	app.HandleFunc("/", func(rw http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(rw, `<!doctype html><body><script>fixed = %v</script><script type=module src=/orders.js></script>`, fixed.Load())
	})
	server := httptest.NewServer(app)
	defer server.Close()

	a := w.agent()
	a.open(w.url + "/account") // which is no part of it
	a.do("mock_requests", args{"rules": []args{{"url": "/api/cancel", "method": "POST", "status": 500, "json": args{"error": "down"}}}})
	a.do("emulate", args{"viewport": "800x600", "locale": "de-DE"})
	a.open(server.URL)
	a.do("wait_for", args{"text": "Email", "timeout": patience.Milliseconds()})
	a.do("fill_form", args{"elements": []args{
		{"uid": a.uid(`textbox "Email"`), "value": "ada@example.com"}, {"uid": a.uid(`textbox "Password"`), "value": "Qzx7-horse"},
		{"uid": a.uid(`combobox "Region"`), "value": "South"}, {"uid": a.uid(`checkbox "I agree"`), "value": "true"},
	}})
	a.fails("STALE_ELEMENT", "click", args{"uid": "e999"})
	a.do("click", args{"uid": a.uid(`button "Sign in"`)})
	a.do("wait_for", args{"text": "Orders in the South", "function": `innerWidth == 800 && navigator.language == "de-DE"`})
	a.do("wait_for", args{"target": args{"role": "button", "name": "Cancel"}, "count": 2})
	w.contains(a.do("click", args{"uid": a.uid(`button "Cancel"`)}), "500, mocked")
	a.fails("TIMEOUT", "wait_for", args{"target": args{"role": "alert"}, "value": "Could not cancel Order 7", "timeout": 3000})
	for _, name := range []string{"cancel.json", "cancel.spec.ts"} {
		w.contains(a.do("export_flow", args{"filePath": name}), "4 assertion(s)", "timed out", "FLOW_PASSWORD")
		w.lacks(w.read(filepath.Join(w.project, name)), "Qzx7", `"uid"`, "/account", "waitForTimeout")
	}
	w.contains(w.read(filepath.Join(w.project, "cancel.spec.ts")), `await page.getByRole("textbox", { name: "Password", exact: true }).fill(FLOW_PASSWORD);`, `getByRole("row")`)

	w.contains(w.refuses("run", "cancel.json"), "cancel.json:", "FLOW_PASSWORD is not set")
	w.env["FLOW_PASSWORD"] = "Qzx7-horse"
	failed := w.refuses("run", "cancel.json", "--junit", "report.xml")
	w.contains(failed, "cancel.json:14: step 11 of 11: wait_for", "no alert appeared", "cancel.failure.png", "0 passed, 1 failed")
	w.lacks(failed, "Qzx7")
	w.equal(present(filepath.Join(w.project, "cancel.failure.png")), true)
	var report struct {
		Failure struct {
			Type string `xml:"type,attr"`
		} `xml:"testsuite>testcase>failure"`
	}
	w.must(xml.Unmarshal([]byte(w.read(filepath.Join(w.project, "report.xml"))), &report))
	w.equal(report.Failure.Type, "TIMEOUT")
	out, passed := w.playwright()
	w.contains(out, "1 failed", "Could not cancel Order 7")
	w.equal(passed, false)

	fixed.Store(true)
	elsewhere := httptest.NewServer(app)
	defer elsewhere.Close()
	if out, passed := w.playwright(); !passed {
		w.Error(out)
	}
	server.Close()
	var result struct {
		OK    bool
		Flows []struct{ Steps int }
	}
	w.must(json.Unmarshal([]byte(w.cli("run", "--json", "--base-url", elsewhere.URL, "cancel.json", "cancel.json")), &result))
	w.equal(fmt.Sprint(result), "{true [{11} {11}]}")
	w.eventually("their sessions to end", func() bool { return len(w.status().Sessions) == 1 })
}

func TestAFlowKeepsFramesPopupsDialogsAndHostileText(t *testing.T) {
	w := newWorld(t)
	w.keepSecrets()
	name := "\"); process.exit(1); (`${x}` \\ </script> é"
	popup := w.page(`<button onclick="opener.note('approved')">Approve</button>`)
	w.write(filepath.Join(w.project, "photo.txt"), "Ada")
	a := w.agent()
	a.open(w.page(`<p id=log></p><script>note = (text) => log.append(text + ";"); onmessage = (e) => note(e.data)</script>
		<button id=odd onclick="note('odd')"></button><script>odd.textContent = %s</script>
		<button data-testid=second onclick="note('second')">Same</button><button onclick="note('third')">Same</button><div onclick="note('plain')" style="height:20px"></div>
		<iframe src=%q></iframe><button onclick="window.open('%s')">Pay</button><button onclick="note(prompt() + confirm())">Ask</button>
		<input type=file aria-label=Photo onchange="note(files[0].name)"><input type=password aria-label=Code onchange="note(value.length)">
		<input type=date aria-label=Born onchange="note(value)">`,
		strings.ReplaceAll(text.Marshal(name), "</", `<\/`), crossSite(w.page(`<button onclick="parent.postMessage('framed', '*')">Same</button>`)), popup))
	for _, element := range []args{{"selector": "#odd"}, {"name": "Same", "nth": 0}, {"name": "Same", "nth": 1}, {"selector": "body > div"}, {"name": "Same", "nth": 2}} {
		a.do("click", args{"target": element})
	}
	a.do("wait_for", args{"text": "framed"})
	a.hears(a.click(`button "Pay"`), "opened popup t2")
	a.do("click", args{"page": "t2", "target": args{"name": "Approve"}})
	a.do("close_page", args{"page": "t2"})
	a.do("select_page", args{"page": "t1"})
	a.do("click", target("button", "Ask"))
	a.do("handle_dialog", args{"action": "accept", "promptText": "yes"})
	a.do("handle_dialog", args{"action": "dismiss"})
	a.do("upload_file", args{"target": args{"name": "Photo"}, "filePaths": "photo.txt"})
	a.do("fill", secret("Code", "code"))
	a.do("press_key", args{"key": "Tab"})
	a.do("fill", args{"target": args{"name": "Born"}, "value": "1815-12-10"})
	a.do("wait_for", args{"target": args{"selector": "#log"}, "value": "odd;second;third;plain;framed;approved;yesfalse;photo.txt;6;1815-12-10;", "url": "**/page*/"})
	a.do("export_flow", args{"filePath": "flows/all.json"})
	w.lacks(a.do("export_flow", args{"filePath": "flows/all.spec.js"}), "no equivalent")
	spec := w.read(filepath.Join(w.project, "flows", "all.spec.js"))
	w.contains(spec, `getByTestId("second")`)
	w.contains(w.cli("run", "flows/all.json"), "1 passed")
	w.env["FLOW_SECRET_CODE"] = "481516"
	if out, passed := w.playwright(); !passed {
		w.Error(out)
	}

	a.do("scroll", args{"direction": "down"})
	w.contains(a.do("export_flow", args{"filePath": "flows/all.spec.js"}), "(scroll) has no equivalent")
}

func TestAReplayFailsOnWhatOnlyResemblesTheRecording(t *testing.T) {
	w := newWorld(t)
	var body atomic.Value
	body.Store(`<h1>Published</h1><button>Delete</button><p>Saved</p><p>Total: 30</p><ul><li><b>Order 7</b> <a href=#>Open</a></ul>`)
	app := w.handle(func(rw http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(rw, "<!doctype html>", body.Load()) })
	a, command := w.agent(), []string{"run", "looks.json"}
	for name, wanted := range map[string]args{
		"name": {"target": args{"role": "heading", "name": "Published"}}, "hidden": {"text": "Saved"}, "near": {"text": "Total: 30"},
		"row": {"target": args{"role": "link", "within": args{"role": "listitem", "name": "Order 7"}}},
	} {
		a.open(app)
		wanted["timeout"] = 500
		a.do("wait_for", wanted)
		a.do("export_flow", args{"filePath": name + ".json"})
		command = append(command, name+".json")
	}
	a.do("take_screenshot", args{"filePath": "before.png"})
	a.do("click", target("button", "Delete"))
	a.do("export_flow", args{"filePath": "click.json"})
	w.contains(w.read(filepath.Join(w.project, "click.json")), `"name":"Delete","exact":true`)
	w.write(filepath.Join(w.project, "looks.json"), fmt.Sprintf(
		`{"steps": [{"action": "navigate_page", "args": {"url": %q}}, {"action": "take_screenshot", "args": {"compareTo": "before.png"}}]}`, app))

	body.Store(`<h1>Unpublished</h1><p hidden>Saved</p><p>Total: 31</p><ul><li><b>Order 7 (copy)</b> <a href=#>Open</a></ul>`)
	failed := w.refuses(command...)
	w.contains(failed, "0 passed, 5 failed", "% differs", "the page is at "+app, "but hidden", `The nearest text is "Total: 31"`)
	w.lacks(failed, "Take a snapshot")
}

func TestAFieldIsRecordedAsThePageStoodAtItsTurn(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.open(w.page(`<style>#other:not(:checked) ~ p { display: none }</style><input aria-label=Name><input id=other type=checkbox aria-label=Other>
		<p><input aria-label=Street></p><input aria-label=Street data-testid=home>`))
	a.do("fill_form", args{"elements": []args{
		{"uid": a.uid(`textbox "Name"`), "value": "Ada"}, {"uid": a.uid(`checkbox "Other"`), "value": "true"}, {"uid": a.uid(`textbox "Street"`), "value": "Mill Lane"},
	}})
	a.do("export_flow", args{"filePath": "form.json"})
	w.contains(w.read(filepath.Join(w.project, "form.json")), `"name":"Name"`, `"name":"Other"`, `"testId":"home"`)
	w.contains(w.cli("run", "form.json"), "1 passed")
}

func TestTypedPasswordsReachNoFile(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	form := w.page(`<input id=p type=password aria-label=Pwd><input id=k type=password aria-label=PIN>
		<button onclick="fetch('?p=' + encodeURIComponent(p.value), {method: 'POST', body: JSON.stringify([p.value, k.value]) + new URLSearchParams({p: p.value})})">Go</button>`)
	a.open(form)
	a.do("fill", args{"target": args{"name": "Pwd"}, "value": `Qzx7 &"`})
	for _, key := range []string{"Tab", "W", "Shift+K", "~"} {
		a.do("press_key", args{"key": key})
	}
	a.do("click", target("button", "Go"))
	w.equal(strings.Count(a.do("export_flow", args{"filePath": "in.json"}), "keys were pressed in a password's field"), 1)
	w.equal(strings.Count(w.read(filepath.Join(w.project, "in.json")), "press_key"), 1)
	a.do("save_har", args{"filePath": "in.har"})
	saved := w.read(filepath.Join(w.project, "in.har"))
	w.contains(saved, `[\"[secret:password]\",\"[secret:password]\"]p=[secret:password]`)
	w.lacks(saved, "Qzx7")
}

func TestSlowPlaywrightAgreesWithTheLiveWaits(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	other := crossSite(w.page(`<p>Framed error</p>`))
	app := w.page(`<button aria-label="Close dialog">x</button><iframe src=%q></iframe><p style="text-transform:uppercase">Hello you</p><p hidden>Unseen</p>
		<button style="text-transform:uppercase">Save it</button>
		<input aria-label=Qty value=3><div id=host></div><script>host.attachShadow({mode: "open"}).innerHTML = "<p>Shadowed error</p>"</script>`, other)
	failing := map[string]args{
		"label": {"target": args{"name": "Close dialog"}, "state": "hidden"}, "frame": {"textGone": "Framed error"}, "shadow": {"textGone": "Shadowed error"},
		"origin": {"url": w.url + "/page"},
	}
	for name, wanted := range failing {
		if a.open(app); name == "origin" {
			a.eval(fmt.Sprintf("location = %q", other))
			a.do("wait_for", args{"url": other})
		}
		wanted["timeout"] = 300
		a.fails("TIMEOUT", "wait_for", wanted)
		a.do("export_flow", args{"filePath": name + ".spec.js"})
	}
	// Each must fail at its last assertion. Saying so also saves a new browser after each.
	for name := range failing {
		path := filepath.Join(w.project, name+".spec.js")
		source := w.read(path)
		last := strings.LastIndex(source, "\n  await ")
		w.write(path, source[:last]+"\n  test.fail();"+source[last:])
	}

	a = w.agent()
	a.mock(args{"url": w.url + "/api/*", "body": "mock"}, args{"url": w.url + "/page", "method": "POST", "abort": true})
	a.open(app)
	a.do("wait_for", args{"text": "Hello you", "textGone": "Unseen"})
	a.do("wait_for", args{"text": []string{"Neither", "Framed error"}})
	a.do("wait_for", args{"text": "Unseen", "visible": false})
	a.do("wait_for", args{"target": args{"role": "textbox", "name": "Qty"}, "value": "3", "count": 1})
	a.do("click", target("button", "Save it"))
	a.do("wait_for", args{"target": args{"name": "Close dialog"}, "text": "HELLO YOU"})
	a.do("evaluate_script", args{"function": `() => document.body.append("Answer " + confirm() + prompt("", "given"))`, "dialogAction": "accept"})
	a.do("wait_for", args{"text": "Answer truegiven"})
	a.do("new_page", args{"url": app, "isolatedContext": "guest"})
	a.do("wait_for", args{"function": `fetch("/api/x").then((r) => r.text()).then((text) => text == "mock")`})
	a.do("wait_for", args{"function": fmt.Sprintf(`fetch(%q, {method: "POST", mode: "no-cors"})`, other)})
	w.lacks(a.do("export_flow", args{"filePath": "passes.spec.js", "all": true}), "no equivalent")
	out, _ := w.playwright()
	w.contains(out, "5 passed")
}
