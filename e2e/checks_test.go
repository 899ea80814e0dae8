package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (s *site) failing(code int) string {
	return s.handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(code), code) })
}

func TestAReplySaysWhatWentWrong(t *testing.T) {
	inOneBrowser(newWorld(t), map[string]func(*agent){
		"errors and failed requests": func(a *agent) {
			a.open(a.page(`<button onclick="save()">Throw</button><button onclick="fetch('%s', {method: 'POST'})">Post</button><button>Calm</button>
				<button onclick="for (let i = 0; i < 9; i++) { Promise.reject(Error('no ' + i)); fetch('%[1]s' + i) }">Flood</button>
				<button onclick="try { save() } catch {}">Catch</button>`, a.failing(500)))
			a.contains(a.do("click", target("button", "Throw")), "Clicked.\nError: msgid=", "save is not defined")
			a.contains(a.do("click", target("button", "Post")), "\nFailed: reqid=", "POST", "[500]")
			flood := a.do("click", target("button", "Flood"))
			a.contains(flood, "no 2", "and 6 more; see list_console_messages", "and 6 more; see list_network_requests")
			a.lacks(flood, "no 3")
			a.equal(a.do("click", target("button", "Catch")), "Clicked.")
			a.eval("new Promise(done => { setTimeout(() => earlier()); setTimeout(done) })")
			a.equal(a.do("click", target("button", "Calm")), "Clicked.")
		},
		"a request that fails after the reply": func(a *agent) {
			answer := make(chan struct{})
			a.open(a.page(`<button onclick="fetch('%s')">Save</button>`, a.handle(func(w http.ResponseWriter, _ *http.Request) {
				<-answer
				w.WriteHeader(http.StatusBadGateway)
			})))
			a.contains(a.do("click", target("button", "Save")), "still under way")
			close(answer)
			a.hears("", "[502]")
		},
		"a form that comes back": func(a *agent) {
			back := a.page(`<p class=flash-error>Wrong password.<form method=post><input></form>`)
			a.open(a.page(`<form method=post action=%q><input required aria-label=Name><button>Send</button></form>`, back))
			a.contains(a.do("click", target("button", "Send")), `did not send the form: "Name: `)
			a.fill("textbox", "Name", "ada")
			a.contains(a.do("click", target("button", "Send")), `Alert: "Wrong password."`)
		},
		"an alert in a step before the last": func(a *agent) {
			a.open(a.page(`<p role=alert>Old</p><p role=alert id=said></p><button onclick="said.textContent += 'No!'">Go</button>`))
			said := a.steps("click", target("button", "Go"), "list_pages").text
			a.contains(said, `Alert: "No!"`)
			a.lacks(said, "Old")
			a.equal(strings.Count(a.do("click", target("button", "Go")), "No!No!"), 1)
		},
		"changes in a large page": func(a *agent) {
			a.open(a.page(`<button onclick="textContent = 'Done'">Go</button>` + strings.Repeat("<a href=#>Link</a> ", 1500)))
			a.contains(a.do("click", target("button", "Go")), `button "Done"`)
			a.open(a.page(`<button onclick="textContent = 'Done'">Go</button>` + strings.Repeat("<b></b>", 5000)))
			a.contains(a.do("click", target("button", "Go")), "too large to list what changed")
		},
		"a page that does not load": func(a *agent) {
			locked := a.handle(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password != "open" {
					w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
					w.WriteHeader(http.StatusUnauthorized)
				}
			})
			untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
			untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
			untrusted.StartTLS()
			defer untrusted.Close()
			for url, advice := range map[string]string{locked: "name:password@", untrusted.URL: "certificate is not trusted", strings.Replace(a.url, "http", "https", 1): "use http://"} {
				said := a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": url})
				a.contains(said, advice)
				a.lacks(said, "server is running")
			}
			a.open(strings.Replace(locked, "//", "//ada:open@", 1))
		},
	})
}

func TestInputIsChecked(t *testing.T) {
	inOneBrowser(newWorld(t), map[string]func(*agent){
		"a click reaches the element itself": func(a *agent) {
			a.open(a.page(`<style>#icon { width: 80px; height: 80px } #icon:hover { width: 20px; height: 20px }</style>
				<div style="position:fixed;inset:0 0 auto;height:60px;background:#eee">Bar</div><div style="height:50px"></div><button style="height:30px">Under</button>
				<ul role=tree><li role=treeitem aria-expanded=true aria-label=Parent>Parent<ul role=group><li role=treeitem>A<li role=treeitem>B<li role=treeitem>C</ul></ul>
				<div style="height:100px"><div role=button id=icon aria-label=Icon></div></div>
				<style>@keyframes bob { to { translate: 0 6px } }</style><button style="animation: bob .3s infinite alternate">Bobbing</button><div style="height:3000px"></div>
				<script>hits = []; onclick = e => hits.push(e.target.ariaLabel ?? e.target.textContent)</script>`))
			a.do("scroll", args{"amount": 50})
			for _, name := range []string{"Under", "Parent", "Icon", "Bobbing"} {
				a.equal(a.do("click", args{"target": args{"name": name}}), "Clicked.")
			}
			a.equal(a.eval("hits.join()"), "Under,Parent,Icon,Bobbing")
		},
		"a target on a page that reloads": func(a *agent) {
			url, hits := a.signal()
			// It reloads at the very moment that the click is being aimed.
			a.open(a.page(`<div style="height:3000px"></div><button onclick="%s">Go</button>
				<script>history.scrollRestoration = 'manual'; onscroll = () => { if (!sessionStorage.again) { sessionStorage.again = 1; document.body.replaceChildren(); location.reload() } }</script>`, announce(url)))
			a.contains(a.do("click", target("button", "Go")), "Clicked.")
			a.equal(hits.Load(), int64(1))
			a.equal(a.eval("sessionStorage.again"), "1")
		},
		"keys": func(a *agent) {
			a.open(a.page(`<input aria-label=Full maxlength=2 value=ab><button>Next</button>`))
			a.contains(a.fails("ACTION_FAILED", "type_text", args{"text": "x"}), "no field has the focus")
			a.do("click", target("textbox", "Full"))
			a.contains(a.do("press_key", args{"key": "x"}), "did not take the character")
			a.contains(a.fails("ACTION_FAILED", "type_text", args{"text": "xy"}), "took none of the text")
			a.contains(a.do("press_key", args{"key": "Tab"}), `button "Next" focused`)
		},
		"scrolling": func(a *agent) {
			a.open(a.page(`<body style="height:3000px">`))
			a.contains(a.do("scroll", args{"direction": "up"}), "Nothing scrolled: it is at y=0")
		},
		"files": func(a *agent) {
			a.write(filepath.Join(a.project, "notes.txt"), "dropped words")
			a.open(a.page(`<p ondragover="return false" ondrop="event.dataTransfer.files[0].text().then(t => textContent = t); return false">Zone</p>
				<p ondragover="return false" ondrop="return false">Sink</p><p>Plain</p>
				<input type=file aria-label=Picture accept="image/*"><input type=file aria-label=Fussy onchange="value = ''">`))
			upload := func(name string) args { return args{"target": args{"name": name}, "filePaths": []string{"notes.txt"}} }
			a.contains(a.do("upload_file", upload("Zone")), "dropped on it.", `"dropped words"`)
			a.contains(a.do("upload_file", upload("Sink")), "did nothing with them")
			a.contains(a.fails("ACTION_FAILED", "upload_file", upload("Plain")), "nor takes a drop")
			a.contains(a.do("upload_file", upload("Picture")), `other kinds of file: "image/*"`)
			a.contains(a.do("upload_file", upload("Fussy")), "emptied")
		},
		"a drop that nothing takes": func(a *agent) {
			a.open(a.page(`<p draggable=true>Card</p><p>Floor</p>`))
			a.contains(a.fails("ACTION_FAILED", "drag", args{"from_target": args{"name": "Card"}, "to_target": args{"name": "Floor"}}), "takes no drop")
		},
	})
}

func TestNothingLargeIsLostOrFloodsAReply(t *testing.T) {
	w := newWorld(t, "MAX_PAGES=6")
	w.flags("--disable-popup-blocking")
	a := w.agent()
	body := strings.Repeat("0123456789", 2<<20)
	a.open(w.page(`<button onclick="for (let i = 0; i < 50; i++) window.open('about:blank')">Open</button>
		<button onclick="fetch('%s').then(r => r.text()).then(() => textContent = 'Loaded')">Load</button>`+strings.Repeat("<p>"+strings.Repeat("word ", 50), 400), w.serve("text/plain", body)))

	cursor := w.match(`"cursor":"(.*?)"`, a.do("click", args{"target": "Load", "includeSnapshot": true}))
	w.contains(a.do("take_snapshot", args{"cursor": cursor}), "word word")

	a.do("wait_for", args{"text": "Loaded", "timeout": patience.Milliseconds()})
	id := w.match(`reqid=(\d+)`, a.do("list_network_requests", args{"resourceTypes": "fetch"}))
	a.do("get_network_request", args{"reqid": id, "responseFilePath": "body.txt"})
	saved, err := os.Stat(filepath.Join(w.project, "body.txt"))
	w.must(err)
	w.equal(saved.Size(), int64(len(body)))

	opened := a.do("click", target("button", "Open"))
	w.contains(opened, "tab limit. New popups: t", "list_pages")
	w.lacks(opened, "opened popup")
}
