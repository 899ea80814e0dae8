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
	inOneBrowser(newShared(t), map[string]func(*agent){
		"errors and failed requests": func(a *agent) {
			a.open(a.page(`<button onclick="save()">Throw</button><button onclick="fetch('%s', {method: 'POST'})">Post</button><button>Calm</button>
				<button onclick="for (let i = 0; i < 9; i++) { Promise.reject(Error('no ' + i)); fetch('%[1]s' + i) }">Flood</button>
				<button onclick="try { save() } catch {}">Catch</button>`, a.failing(500)))
			a.contains(a.do("click", target("button", "Throw")), "Clicked.\nError: msgid=", "save is not defined")
			a.contains(a.do("click", target("button", "Post")), "\nFailed: reqid=", "POST", "[500]")
			flood := a.do("click", target("button", "Flood"))
			a.contains(flood, "no 2", "and 6 more; see list_console_messages", "and 6 more; see list_network_requests")
			a.lacks(flood, "no 3")
			a.equal(a.do("click", target("button", "Catch")), clickedInVain)
			a.eval("new Promise(done => { setTimeout(() => earlier()); setTimeout(done) })")
			a.lacks(a.do("click", target("button", "Calm")), "\nError:")
		},
		"a timer that throws after the reply": func(a *agent) {
			url, hits := a.signal()
			a.open(a.page(`<button onclick="setTimeout(() => { %s; nope() }, 900)">Go</button>`, announce(url)))
			said := a.do("click", target("button", "Go"))
			a.eventually("the timer has run", func() bool { return hits.Load() > 0 })
			a.hears(said, "nope is not defined")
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
		"an alert that comes again": func(a *agent) {
			a.open(a.page(`<button onclick="said.textContent = 'Wrong password'">Again</button><button>Other</button><p role=alert id=said>Wrong password</p>`))
			a.contains(a.do("click", target("button", "Again")), `Alert: "Wrong password"`)
			a.equal(a.do("click", target("button", "Other")), clickedInVain)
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
			for url, advice := range map[string]string{locked: "before the host", untrusted.URL: "certificate is not trusted", strings.Replace(a.url, "http", "https", 1): "use http://"} {
				said := a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": url})
				a.contains(said, advice)
				a.lacks(said, "server is running")
			}
			a.open(strings.Replace(locked, "//", "//ada:open@", 1))
		},
	})
}

func TestInputIsChecked(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"a click reaches the element itself": func(a *agent) {
			a.open(a.page(`<style>#icon { width: 80px; height: 80px } #icon:hover { width: 20px; height: 20px }</style>
				<div style="position:fixed;inset:0 0 auto;height:60px;background:#eee">Bar</div><div style="height:50px"></div><button style="height:30px">Under</button>
				<ul role=tree><li role=treeitem aria-expanded=true aria-label=Parent>Parent<ul role=group><li role=treeitem>A<li role=treeitem>B<li role=treeitem>C</ul></ul>
				<div style="height:100px"><div role=button id=icon aria-label=Icon></div></div>
				<style>@keyframes bob { to { translate: 0 6px } }</style><button style="animation: bob .3s infinite alternate">Bobbing</button><div style="height:3000px"></div>
				<script>hits = []; onclick = e => hits.push(e.target.ariaLabel ?? e.target.textContent)</script>`))
			a.do("scroll", args{"amount": 50})
			for _, name := range []string{"Under", "Parent", "Icon", "Bobbing"} {
				a.equal(a.do("click", args{"target": args{"name": name}}), clickedInVain)
			}
			a.equal(a.eval("hits.join()"), "Under,Parent,Icon,Bobbing")
		},
		"a page that moves between the press and the release": func(a *agent) {
			a.open(a.page(`<input aria-label=Name onchange="said.hidden = true"><p id=said style="height:80px">Required</p><button onclick="saves++">Save</button>
				<p><button onmousedown="outerHTML = outerHTML">Redrawn</button><p><button onmousedown="style.marginLeft = '300px'">Shy</button>
				<p><button onmousedown="remove()">Gone</button><script>saves = 0</script>`))
			a.fill("textbox", "Name", "Ada")
			a.lacks(a.do("click", target("button", "Save")), "no click")
			a.equal(a.eval("saves"), "1")
			a.contains(a.do("click", target("button", "Redrawn")), "got the press and no click")
			a.contains(a.do("click", target("button", "Shy")), "got the press and no click")
			a.lacks(a.do("click", target("button", "Gone")), "no click")
		},
		"a field that changes as it is left": func(a *agent) {
			a.open(a.page(`<input aria-label=Qty onchange="value = Math.min(10, value)"><input aria-label=Pin type=password onblur="value += 0">
				<form onsubmit="reset(); return false"><input aria-label=Chat><button>Send</button></form><a href=%q>Order</a>`, a.page("Ordered")))
			for _, send := range [][]any{{"click", target("button", "Send")}, {"press_key", args{"key": "Enter"}}} {
				a.fill("textbox", "Chat", "hello")
				a.lacks(a.steps(send...).text, "as it was left")
			}
			a.fill("textbox", "Pin", "1234")
			a.contains(a.do("fill", filling("Qty", "50")), `as it was left: "Pin: another value"`)
			a.do("hover", target("button", "Send"))
			a.contains(a.do("click", target("link", "Order")), `as it was left: "Qty: 10"`, "is now at")
		},
		"a part of a name never cuts a number, nor a record's word": func(a *agent) {
			a.open(a.page(`<table><tr><td>Order 70<td>Anna<td><button onclick="hit = 70">Delete</button><tr><td>Order 7 (late)<td>Ann Lee<td><button onclick="hit = 7">Delete</button></table>`))
			for _, row := range []string{"Order 7", "ann"} {
				a.eval("hit = 0")
				a.do("click", args{"target": args{"name": "Delete", "within": args{"role": "row", "name": row}}})
				a.equal(a.eval("hit"), "7")
			}
		},
		"text that shows or is hidden, whatever a screen reader is told": func(a *agent) {
			a.open(a.page(`<p aria-hidden=true>Total: $5</p><p hidden id=done>Done</p><p hidden>Never</p>`))
			a.fails("TIMEOUT", "wait_for", args{"textGone": "Total: $5", "timeout": 100})
			a.contains(a.do("wait_for", args{"text": "Never", "visible": false}), "it is hidden")
			a.eval("setTimeout(() => done.hidden = false, 500)")
			a.do("wait_for", args{"text": "Done", "timeout": patience.Milliseconds()})
			a.equal(a.eval("done.hidden"), "false")
		},
		"a slider with uneven steps": func(a *agent) {
			a.open(a.page(`<div role=slider tabindex=0 aria-label=Size aria-valuenow=0>Size</div><script>marks = [0, 50, 55, 60, 200]; at = 0
				onkeydown = e => e.target.ariaValueNow = marks[at = Math.max(0, Math.min(4, at + ({ArrowUp: 1, ArrowDown: -1}[e.key] ?? 0)))]</script>`))
			a.equal(a.do("fill", filling("Size", "60"))+a.eval("marks[at]"), "Filled.60")
			a.contains(a.do("fill", filling("Size", "51")), `now holds "50"`)
		},
		"what cannot take a value says why": func(a *agent) {
			a.open(a.page(`<select aria-label=Size><option>A<option disabled>B</select><input aria-label=Name>
				<div contenteditable aria-label=First>first</div><div contenteditable>second</div><div id=veil hidden style="position:fixed;inset:0;background:#0008"></div>`))
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Size", "B")), `option "B" disabled`)
			a.lacks(a.do("fill", filling("First", "Hi,\n\nThanks.  Bye")), `holds "second"`)
			a.eval("veil.hidden = false")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Name", "x")), "behind a modal")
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
			a.open(a.page(`<p draggable=true>Card</p><p>Floor</p><p ondragover="return false" ondrop="return false">Sink</p>`))
			a.contains(a.do("drag", args{"from_target": args{"name": "Card"}, "to_target": args{"name": "Sink"}}), "showed no change")
			a.contains(a.fails("ACTION_FAILED", "drag", args{"from_target": args{"name": "Card"}, "to_target": args{"name": "Floor"}}), "takes no drop")
		},
	})
}

func TestSlowNothingLargeIsLostOrFloodsAReply(t *testing.T) {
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
