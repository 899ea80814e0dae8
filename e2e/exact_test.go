package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// saved returns the bytes that get_network_request saves of the last request with a part in its address.
func (a *agent) saved(part, side string) string {
	a.Helper()
	last := a.match(`(?s).*reqid=(\d+)`, a.do("list_network_requests", args{"url": part}))
	a.do("get_network_request", args{"reqid": last, side + "FilePath": "body.bin", "overwrite": true})
	return a.read(filepath.Join(a.project, "body.bin"))
}

func TestTrafficIsExact(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"character sets": func(a *agent) {
			for _, c := range []struct{ kind, body string }{
				{"text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b\x8c\xea"},
				{"text/csv; charset=iso-8859-1", "caf\xe9"},
				{"text/html", "<meta charset=windows-1251>\xe4\xe0"},
				{"text/plain", "café"},
				{"text/plain", "caf\xe9"},
				{"text/html", "café"},
				{"application/json; charset=iso-8859-1", "\"caf\xe9\""},
				{"application/json", "\"caf\xe9\""},
				{"text/csv; charset=utf-8", "\ufeffcafé"},
			} {
				url := a.serve(c.kind, c.body)
				fetched := fmt.Sprintf("fetch(%q).then((r) => r.bytes()).then((b) => b.toHex())", url)
				a.open(a.url + "/account")
				a.eval(fetched)
				a.equal(fmt.Sprintf("%s: %x", c.kind, a.saved(url, "response")), fmt.Sprintf("%s: %x", c.kind, c.body))
				a.do("save_har", args{"filePath": "text.har"})
				a.mock(args{"har": "text.har"})
				a.equal(c.kind+": "+a.eval(fetched), fmt.Sprintf("%s: %x", c.kind, c.body))
				a.contains(a.mock(), "1 hit(s)")
			}
		},
		"uploads": func(a *agent) {
			var count atomic.Int64
			url := a.handle(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				_, _ = fmt.Fprint(w, count.Add(1), bytes.Contains(body, []byte{0xff}))
			})
			a.write(filepath.Join(a.project, "photo.bin"), strings.Repeat("\xff", 1234))
			a.open(a.page(`<form id=form><input name=title value=Cat><input type=file name=photo aria-label=Photo></form>`))
			a.do("upload_file", args{"target": "Photo", "filePaths": "photo.bin"})
			post := func(body string) string {
				return a.eval(fmt.Sprintf(`fetch(%q, {method: "POST", body: %s}).then((r) => r.text(), () => "refused")`, url, body))
			}
			a.equal(post("new FormData(form)")+post("Uint8Array.of(255, 0, 128)"), "1 true2 true")
			a.equal(a.saved(url, "request"), "\xff\x00\x80")
			first := a.match(`reqid=(\d+) POST`, a.do("list_network_requests", nil))
			a.contains(a.do("get_network_request", args{"reqid": first}), `- title: "Cat"`, `- photo: the file "photo.bin", 1234 bytes`)
			a.do("save_har", args{"filePath": "uploads.har"})
			a.mock(args{"har": "uploads.har"})
			a.equal(post("Uint8Array.of(255, 0, 128)")+post("new FormData(form)")+post("Uint8Array.of(255, 0, 129)"), "2 true1 truerefused")
			a.equal(count.Load(), int64(2))
		},
		"a write that an archive lacks": func(a *agent) {
			api, hits := a.signal()
			a.open(a.page(`<button onclick="fetch('%s', {method: 'DELETE'}).catch(() => {})">Delete</button>`, api))
			a.do("save_har", args{"filePath": "page.har"})
			a.mock(args{"har": "page.har"})
			a.contains(a.do("click", target("button", "Delete")), "WRITE_DENIED", "has no answer to this DELETE", `"delay":0`)
			a.equal(hits.Load(), int64(0))
			a.mock(args{"har": "page.har"}, args{"url": api, "delay": 0})
			a.contains(a.do("click", target("button", "Delete")), "Sent: DELETE", "[200")
			a.equal(hits.Load(), int64(1))
		},
		"operations at one address, in Playwright's archive": func(a *agent) {
			api, hits := a.signal()
			api += "graphql"
			entry := func(postData, answer string) string {
				return fmt.Sprintf(`{"request": {"method": "POST", "url": %q, "postData": %s}, "response": {"status": 200.0, "content": {"text": %q}}}`, api, postData, answer)
			}
			a.write(filepath.Join(a.project, "sent.json"), `{"query": "{users}"}`)
			a.write(filepath.Join(a.project, "api.har"), `{"log": {"entries": [`+
				entry(`{"text": "{\"query\": \"{orders}\"}"}`, "orders")+","+entry(`{"text": "", "_file": "sent.json"}`, "users")+"]}}")
			a.open(a.url + "/account")
			a.mock(args{"har": "api.har"})
			for query, want := range map[string]string{"{orders}": "orders", "{users}": "users", "{invoices}": ""} {
				a.equal(a.eval(fmt.Sprintf(`fetch(%q, {method: "POST", headers: {"content-type": "application/json"},
					body: JSON.stringify({query: %q})}).then((r) => r.text())`, api, query)), want)
			}
			a.equal(hits.Load(), int64(1))
		},
		"an index source map": func(a *agent) {
			section := func(column int, source, mappings string) string {
				return fmt.Sprintf(`{"offset": {"line": 0, "column": %d}, "map": {"version": 3, "sources": [%s], "mappings": %q}}`, column, source, mappings)
			}
			index := a.serve("application/json", ")]}'\n"+`{"version": 3, "sections": [`+
				section(0, `"first.ts"`, "AAAA")+","+section(10, "", "")+","+section(20, `"second.ts"`, "AAAA,IAMA")+"]}")
			a.open(a.page(`<script src=%q></script>`, a.serve("text/javascript", strings.Repeat(";", 24)+"console.error('here')\n//# sourceMappingURL="+index)))
			a.contains(a.do("list_console_messages", args{"includeStackTraces": true}), "second.ts:7")
		},
		"a long event": func(a *agent) {
			long := strings.Repeat("tide ", 40_000) + "end"
			a.open(a.url + "/account")
			a.eval(fmt.Sprintf(`new Promise((got) => new EventSource(%q).onmessage = (e) => got(e.target.close()))`, a.serve("text/event-stream", "id: 7\ndata: "+long+"\n\n")))
			a.lacks(a.do("save_har", args{"filePath": "events.har"}), "lack")
			a.contains(a.read(filepath.Join(a.project, "events.har")), `id: 7\nevent: message\ndata: `+long+`\n`)
		},
		"client hints": func(a *agent) {
			a.open(a.url + "/account")
			a.do("emulate", args{"device": "Pixel 5"})
			a.contains(a.open(a.handle(func(w http.ResponseWriter, r *http.Request) {
				_, _ = fmt.Fprint(w, "<html><title>", r.Header["Sec-Ch-Ua-Mobile"], r.Header["Sec-Ch-Ua-Platform"], r.Header["Sec-Ch-Ua"], "</title>")
			})), `[?1] [\"Android\"]`, `v=\"99\"`)
			a.equal(a.eval(`navigator.userAgentData.getHighEntropyValues(["model"]).then((all) => all.model)`), "Pixel 5")
		},
	})
}

func TestSlowAnExportDoesWhatItsFlowDid(t *testing.T) {
	w := newShared(t)
	var served, deleted atomic.Int64
	next := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodDelete {
			deleted.Add(1)
		} else {
			_, _ = fmt.Fprint(rw, string(body), served.Add(1))
		}
	})
	url := w.page(`<input aria-label=Name value=old oninput="note(value)"><p id=log></p>
		<select aria-label=Size onchange="note('size' + value)"><option>-<option value=2>1<option value=3>2</select>
		<button onclick="ask('POST', 'a')">Ask</button><button onclick="ask('POST', 'b')">Other</button><button onclick="ask('DELETE')">Delete</button>
		<button onclick="history.pushState(0, '', '?filter[id]=7&f[*]=1'); fetch('list[1]/all?x[y]=1').then((r) => r.text()).then(note)">Filter</button>
		<button onclick="setTimeout(note, window.pause ?? 0, 'late')">Late</button>
		<script>note = (text) => log.append(text + ";"); ask = (method, body) => fetch(%q, {method, body}).then((r) => r.text()).then(note, () => note("refused"))</script>`, next)
	a := w.agent()
	ask := func() {
		for i, button := range []string{"Ask", "Other", "Ask"} {
			a.do("click", target("button", button))
			a.do("wait_for", args{"text": []string{"a1;", "a1;b2;", "a1;b2;a3;"}[i]})
		}
	}
	a.open(url)
	ask()
	a.do("save_har", args{"filePath": "asks.har"})
	a.mock(args{"url": "**/list[1]/*?x[y]=*", "body": "listed"}, args{"har": "asks.har"})
	a.open(url)
	ask()
	a.do("click", target("button", "Delete"))
	a.do("wait_for", args{"text": "refused"})
	a.do("click", target("textbox", "Name"))
	for _, key := range []string{"ctrl+a", "shift+x", "space", "é", "esc"} {
		a.do("press_key", args{"key": key})
	}
	a.do("wait_for", args{"target": args{"name": "Name"}, "value": "X é"})
	a.fill("combobox", "Size", "2")
	a.do("wait_for", args{"text": "size3"})
	a.do("click", target("button", "Filter"))
	a.do("wait_for", args{"url": "**/?filter[id]=*", "text": "listed"})
	a.do("wait_for", args{"url": "f[*]=1"})
	a.do("set_storage", args{"type": "session", "name": "step", "value": "2"})
	a.do("evaluate_script", args{"function": "() => { window.pause = 31000 * sessionStorage.step / 2 }"})
	a.do("click", target("button", "Late"))
	a.do("wait_for", args{"text": "late", "timeout": 50_000})
	w.lacks(a.do("export_flow", args{"filePath": "exact.spec.ts"}), "no equivalent")
	if out, passed := w.playwright(); !passed {
		w.Error(out, w.read(filepath.Join(w.project, "exact.spec.ts")))
	}
	w.equal(fmt.Sprint(served.Load(), deleted.Load()), "3 0")
}
