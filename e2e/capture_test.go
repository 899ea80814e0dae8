package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// listed repeats a listing until it holds each text, and returns it.
func (a *agent) listed(action string, arguments args, wanted ...string) (list string) {
	a.Helper()
	poll(func() bool {
		list = a.do(action, arguments)
		for _, want := range wanted {
			if !strings.Contains(list, want) {
				return false
			}
		}
		return true
	})
	a.contains(list, wanted...)
	return list
}

// request shows the first request whose line matches.
func (a *agent) request(line string, more args) reply {
	a.Helper()
	arguments := args{"reqid": a.match(`reqid=(\d+) `+line, a.do("list_network_requests", args{"includePreservedRequests": true}))}
	maps.Copy(arguments, more)
	return a.try("get_network_request", arguments)
}

// bundle minifies a TypeScript file with Bun, and serves the result beside its source map.
func (w *world) bundle(source, sourceMap string) string {
	w.Helper()
	dir := w.mkdir("bundle-" + sourceMap)
	w.write(filepath.Join(dir, "src", "cart.ts"), source)
	w.write(filepath.Join(dir, "node_modules", "each", "index.js"), "export function each(list, f) {\n  for (const item of list) f(item)\n}\n")
	build := w.command(opencodeBinary("1.19"), "build", "src/cart.ts", "--minify", "--sourcemap="+sourceMap, "--outdir=.")
	build.Dir, build.Env = dir, append(build.Env, "BUN_BE_BUN=1")
	if out, err := build.CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	return w.handle(func(rw http.ResponseWriter, r *http.Request) {
		http.ServeFile(rw, r, filepath.Join(dir, filepath.Base(r.URL.Path)))
	}) + "cart.js"
}

const cart = `import { each } from "each";
interface Item { price?: number }
function checkPrice(item: Item) {
  if (!item.price) {
    throw new Error("no price", { cause: new RangeError("empty") });
  }
}
function addUp(items: Item[]) {
  each(items, checkPrice);
}
setTimeout(addUp, 0, [{}]);
`

func (a *agent) checkMappedStack(script string) {
	a.Helper()
	a.open(a.page(`<script src=%q></script>`, script))
	id := a.match(`msgid=(\d+) \[error\] Uncaught Error: no price`, a.listed("list_console_messages", nil, "no price"))
	list := a.do("list_console_messages", args{"includeStackTraces": true})
	for _, shown := range []string{list, a.do("get_console_message", args{"msgid": id})} {
		a.match(`(?s)at checkPrice \(\S*src/cart.ts:5:\d+\)\s+at addUp \(\S*src/cart.ts:9:3\)\s+--- (setTimeout) ---.*cart.ts:11:1.*Caused by: RangeError: empty`, shown)
		a.lacks(shown, "node_modules")
	}
}

func TestCapture(t *testing.T) {
	inOneBrowser(newWorld(t), map[string]func(*agent){
		"messages read as in DevTools": func(a *agent) {
			a.open(a.page(`<script>console.log('%s has %d', 'a', 2.7, 'more'); console.warn('%cBold%c text', 'font-weight:bold', '')
				console.info({a: 1, b: 'two', c: {}}, [1, 'x'], new Map([[1, 2]]), null, undefined, NaN); for (const _ of [1, 2, 3]) console.debug('again')
				Promise.reject(new TypeError('lost'))</script><img src=/missing.png>`))
			a.listed("list_console_messages", nil, "[log] a has 2 more", "[warn] Bold text", "[info] {a: 1, b: 'two', c: {…}} [1, 'x'] Map(1) {1 => 2} null undefined NaN",
				"[debug] again (1 args) [3 times]", "[error] Uncaught (in promise) TypeError: lost", "status of 404 (Not Found) "+a.url+"/missing.png")
			a.contains(a.do("list_console_messages", args{"pageSize": 2, "pageIdx": 1}), "Showing 3-4 of 8 (Page 2 of 4).", "[info]")
			a.fails("ACTION_FAILED", "get_console_message", args{"msgid": 999})

			a.open(a.page(`<script>console.log('second')</script>`))
			a.lacks(a.do("list_console_messages", nil), "Bold")
			a.contains(a.do("list_console_messages", args{"includePreservedMessages": true}), "Bold", "second")
		},
		"stacks are source-mapped": func(a *agent) {
			a.checkMappedStack(a.bundle(cart, "linked"))
			a.checkMappedStack(a.bundle(cart, "inline"))
			a.lacks(a.do("list_network_requests", args{"includePreservedRequests": true}), ".map")
		},
		"issues name their elements": func(a *agent) {
			a.open(a.serve("text/html", `<form><label for=nothing>Name</label><input aria-label=One><input aria-label=Two></form>`))
			list := a.listed("list_console_messages", args{"types": "issue"}, "quirks mode", "neither an id nor a name (count: 2)")
			shown := a.do("get_console_message", args{"msgid": a.match(`msgid=(\d+) \[issue\] A form field has neither`, list)})
			a.contains(shown, "uid="+a.uid(`textbox "One"`), "uid="+a.uid(`textbox "Two"`))
		},
		"frames and workers from their start": func(a *agent) {
			api := a.serve("text/plain", "answer")
			script := func(who string) string {
				return fmt.Sprintf(`console.log('in %s'); fetch(new URL('%s?%[1]s', location.href).href.replace('127.0.0.1', location.hostname));`, who, api)
			}
			nested := a.serve("text/javascript", script("nested"))
			worker := a.serve("text/javascript", script("worker")+`new Worker('`+nested+`'); throw new Error('worker broke')`)
			frame := crossSite(a.page(`<script>` + script("frame") + `</script>`))
			a.open(a.page(`<iframe src=%q></iframe><script>new Worker(%q)</script>`, frame, worker))
			a.equal(strings.Count(a.listed("list_console_messages", nil, "in frame", "in worker", "in nested", "worker broke"), "in worker"), 1)
			a.listed("list_network_requests", nil, frame+" [200]", worker+" [200]", "?frame [200]", "?worker [200]", "?nested [200]")
			for _, who := range []string{"frame", "worker", "nested"} {
				a.contains(a.request(`GET \S+\?`+who, nil).text, "### Response Body\nanswer")
			}
			a.contains(a.request("GET "+frame, nil).text, "in frame")
		},
		"popups from their first load": func(a *agent) {
			popup := a.page(`<img src=/early.png><script>console.log('early'); fetch('/account')</script>`)
			a.open(a.page(`<button onclick="window.open('%s')">Same</button><button onclick="window.open('%s')">Cross</button>
				<a href=%[1]q target=_blank rel=noopener>Away</a>`, popup, crossSite(popup)))
			for i, name := range []string{"Same", "Cross", "Away"} {
				page := fmt.Sprint("t", i+2)
				a.hears(a.do("click", target("", name)), page)
				list := a.listed("list_network_requests", args{"page": page}, strings.TrimPrefix(popup, a.url)+" [200]", "/early.png [404]", "/account [200]")
				a.lacks(list, "was not seen")
				a.listed("list_console_messages", args{"page": page}, "[log] early")
			}
		},
		"requests in full": func(a *agent) {
			big := a.serve("application/octet-stream", strings.Repeat("\xff\x00", 10<<20))
			endless := a.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
			echo := a.handle(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
			a.open(a.page(`<form method=post action=/login><input name=user value=ada><button>Go</button></form>`))
			a.click("button")
			a.contains(a.request("POST ", nil).text, "Status: 303", "### Request Body\nuser=ada", "- set-cookie:user=[masked:")
			a.contains(a.request(`GET \S+/account`, nil).text, "- cookie:user=[masked:", "Signed in as ada", "### Redirect chain\nreqid=")

			a.eval(fmt.Sprintf(`[void fetch(%q), await fetch(%q).catch(String), (await (await fetch(%q)).arrayBuffer()).byteLength,
				await fetch(%q, {method: 'PUT', body: 'x'.repeat(1e6)})]`, endless, crossSite(echo), big, echo))
			a.contains(a.do("list_network_requests", nil), endless+" [pending]", "CORS: MissingAllowOriginHeader")
			a.contains(a.request("GET "+big, nil).text, "<binary data, 20971520 bytes")
			a.equal(a.request("GET "+big, args{"responseFilePath": "big.bin"}).failed, false)
			a.equal(len(a.read(filepath.Join(a.project, "big.bin"))), 20<<20)
			a.equal(a.request("PUT ", args{"requestFilePath": "put.txt"}).failed, false)
			a.equal(len(a.read(filepath.Join(a.project, "put.txt"))), 1_000_000)
			a.contains(a.request("GET "+big, args{"requestFilePath": "sent", "responseFilePath": "both.bin"}).text, "<not saved: there is none>", "both.bin")
			a.coded("ACTION_FAILED", a.request("GET "+big, args{"requestFilePath": "sent"}))
			a.coded("ACTION_FAILED", a.request("GET "+endless, args{"responseFilePath": "none"}))
		},
		"a flood shows its newest": func(a *agent) {
			a.open(a.page(`<script>for (let i = 0; i < 2500; i++) console.log('line ' + i)</script>`))
			a.match(`(?s)^<page>\n\[(500) older ones were dropped.*\n\[\d+ older ones do not fit.*line 2499 \(1 args\)\n</page>$`, a.do("list_console_messages", nil))
			a.open(a.page(`<script>for (let i = 0; i < 10; i++) console.log(i + 'x'.repeat(1e6))</script>`))
			a.equal(strings.Count(a.listed("list_console_messages", nil, "[log] 9xxx"), "x…"), 10)
		},
		"a response that is cut off says so": func(a *agent) {
			cut := a.handle(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", "100")
				_, _ = io.WriteString(w, "short")
			})
			a.open(a.page(`<script>fetch(%q).then(r => r.text())</script>`, cut))
			a.listed("list_network_requests", nil, "[200, then net::ERR_CONTENT_LENGTH_MISMATCH]")
		},
		"a huge request is counted": func(a *agent) {
			a.open(a.page(`<script>fetch('data:,' + 'x'.repeat(9e6)).then(() => fetch('/account'))</script>`))
			a.lacks(a.listed("list_network_requests", nil, "dropped", "/account [200]"), "data:")
		},
		"a huge message is dropped": func(a *agent) {
			a.open(a.page(`<script>console.log('x'.repeat(9e6)); console.log('after')</script>`))
			a.listed("list_console_messages", nil, "A message of 9 MB was dropped", "[log] after")
		},
	})
}

func TestSourceMapsObeyTheHostRules(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=localhost")
	a := w.agent()
	a.checkMappedStack(w.bundle(cart, "linked"))

	blocked, hits := w.signal()
	redirect := w.handle(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, crossSite(blocked), http.StatusFound)
	})
	for _, address := range []string{crossSite(blocked), redirect} {
		a.open(w.page(`<script src=%q></script>`, w.serve("text/javascript", "console.error('here')\n//# sourceMappingURL="+address)))
		w.contains(a.do("list_console_messages", args{"includeStackTraces": true}), "at <anonymous> (http")
	}
	w.equal(hits.Load(), int64(0))
}

func TestThePageCanCollectWhatTheLogHasDropped(t *testing.T) {
	a := newWorld(t, "ARGS="+testenv.Offline+" --js-flags=--expose-gc").agent()
	a.open(a.page(`<script>logged = Array.from({length: 2500}, (_, i) => (o => (console.log(o, i), new WeakRef(o)))(i & 1 ? {} : new Map))</script>`))
	a.listed("list_console_messages", nil, " 2499")
	a.eventually("the oldest to be collected", func() bool { return a.eval("(gc(), logged.filter(r => r.deref()).length <= 2000)") == "true" })
}
