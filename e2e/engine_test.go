package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestEngine(t *testing.T) {
	inOneBrowser(newWorld(t), map[string]func(*agent){
		"a navigation waits for the main frame": func(a *agent) {
			loaded, done := context.WithCancel(a.Context())
			defer done()
			told := a.handle(func(http.ResponseWriter, *http.Request) { done() })
			frame := crossSite(a.page(`<script>onload = () => fetch(%q)</script>`, crossSite(told)))
			url := a.handle(func(w http.ResponseWriter, r *http.Request) {
				_, _ = fmt.Fprintf(w, `<html><iframe src=%q></iframe>%s`, frame, strings.Repeat(" ", 2000))
				w.(http.Flusher).Flush()
				<-r.Context().Done() // the page never ends
			})
			a.contains(a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": url, "timeout": 5000}), "did not finish loading")
			a.eventually("the frame to load", func() bool { return loaded.Err() != nil })
		},
		"reading changes nothing": func(a *agent) {
			a.open(a.page(`<input aria-label=Name value=Ada><div style="cursor:pointer">Card</div><p aria-current=page>Here<button>Go</button>` +
				strings.Repeat("<p>Filler", 600) + `<section style="content-visibility:auto"><p>Far below</section>
				<script>var seen = []; new MutationObserver(changes => seen.push(...changes.map(c => c.type + c.attributeName)))
					.observe(document, {subtree: true, attributes: true, childList: true, characterData: true})</script>`))
			a.eval("seen.length = 0")
			r := a.steps("take_snapshot", "take_snapshot", args{"find": "far below"}, "read_page", "wait_for", args{"text": "Card"},
				"take_screenshot", target("button", "Go"), "get_css_styles", target("button", "Go"))
			a.equal(r.failed, false)
			a.equal(a.eval("[seen, document.getAnimations().length]"), "[[],0]")
		},
		"a script's results can be told apart": func(a *agent) {
			a.open(a.page(`<button id=go class=big>Go on</button>`))
			for expression, want := range map[string]string{
				"NaN": "NaN", "null": "null", "undefined": "undefined", "2n": "2n", "1.5": "1.5", "'NaN'": `"NaN"`,
				"new Map([['a', 1]])":                     `{"$map":[["a",1]]}`,
				"new TypeError('bad')":                    `{"$error":"TypeError: bad"}`,
				"(o => (o.m.set(1, o), o))({m: new Map})": `{"m":{"$object":"Map"}}`,
				"go":                                 `{"$element":"<button id=\"go\" class=\"big\">Go on"}`,
				"[-Infinity, new Set([1])]":          `[{"$number":"-Infinity"},{"$set":[1]}]`,
				"({at: new Date(0), f() {}, o: {}})": `{"at":"1970-01-01T00:00:00.000Z","o":{}}`,
			} {
				a.equal(a.do("evaluate_script", args{"function": "() => " + expression, "waitForStableDom": false}), want)
				a.equal(a.do("evaluate_script", args{"function": expression, "format": "script", "waitForStableDom": false}), want)
			}
		},
		"a click says what changed in a page of any size": func(a *agent) {
			const button = `<button onclick="this.textContent = 'Done'">Go</button>`
			for _, links := range []int{1500, 4100} {
				a.open(a.page(button + strings.Repeat(`<a href=#>Link</a> `, links)))
				a.match(`^Clicked.\n~ \[(e\d+)\] button "Done"`, a.do("click", target("button", "Go")))
			}
			a.open(a.page(`<body onkeydown="document.body.append('Heard')">`))
			a.contains(a.do("press_key", args{"key": "a"}), `"Heard"`)
		},
		"close_page overtakes a snapshot of a spinning page": func(a *agent) {
			url, hits := a.signal()
			goOn := make(chan bool)
			gate := a.handle(func(w http.ResponseWriter, _ *http.Request) { <-goOn; _, _ = io.WriteString(w, "go") })
			a.open(a.page(`<title>Spins</title>`))
			a.eval("void setTimeout(() => fetch('" + gate + "').then(() => { " + announce(url) + " for (;;); }), 0)")
			close(goOn)
			a.eventually("the page to spin", func() bool { return hits.Load() > 0 })
			c := a.wire()
			c.line(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"dispatch","_meta":{"ai.opencode/sessionID":"` + a.id + `"},"arguments":{"action":"take_snapshot"}}}`)
			c.line(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"dispatch","_meta":{"ai.opencode/sessionID":"` + a.id + `"},"arguments":{"action":"close_page"}}}`)
			a.contains(c.next()+c.next(), "Closed t1", "PAGE_NOT_FOUND") // and not the TIMEOUT that it would come to by itself
		},
	})
}

func TestFileAddressesFollowTheClientsRoots(t *testing.T) {
	w := newWorld(t)
	root := w.mkdir("root")
	w.write(filepath.Join(root, "index.html"), `<title>Rooted</title><a href=next.html>Next</a>`)
	w.write(filepath.Join(root, "next.html"), `<title>Next</title><h1>Next</h1>`)
	w.write(filepath.Join(w.project, "other.html"), `<title>Other</title>`)
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		a := w.connect(connection{roots: []string{root}, protocol: protocol})
		a.fails("PATH_DENIED", "navigate_page", args{"url": "file://" + filepath.Join(w.project, "other.html")})
		w.contains(a.open("file:index.html"), `"Rooted"`)
		w.contains(a.do("click", target("link", "Next")), `"Next"`)
		w.contains(a.do("take_snapshot", nil), `heading "Next"`)
	}
}
