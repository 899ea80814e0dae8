package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

const form = `<title>Form</title><h1>Order</h1>
<label>Name <input id=who></label>
<label>Size <select id=size><option value=s>Small<option value=l>Large</select></label>
<label><input type=checkbox id=gift> Gift</label>
<input type=file id=file aria-label=Attachment>
<button onclick="log.push('click')" ondblclick="log.push('double')" onmouseenter="log.push('enter')">Buy</button>
<script>var log = []; onkeydown = e => log.push((e.ctrlKey ? '^' : '') + e.key)</script>`

// effects has, for each action, a test of what it does. Each gets a session of
// its own. Actions that only work as a pair share a test.
var effects = map[string]func(a *agent){
	"navigate_page": func(a *agent) {
		one, two := a.page(`<title>One</title>`), a.page(`<title>Two</title>`)
		a.equal(a.open(one), `t1 "One"`)
		a.do("navigate_page", args{"url": two, "initScript": "window.early = 7"})
		a.equal(a.eval("early"), "7")
		a.contains(a.do("navigate_page", args{"type": "reload"}), two)
		a.equal(a.eval("typeof early"), "undefined")
		a.contains(a.do("navigate_page", args{"type": "back"}), one)
		a.contains(a.do("navigate_page", args{"type": "forward"}), two)
		a.contains(a.open(strings.TrimPrefix(one, "http://")), `"One"`)
	},
	"new_page": func(a *agent) {
		a.open(a.url + "/login?user=ada")
		a.contains(a.do("new_page", args{"url": a.url + "/account"}), `t2 "Signed in as ada"`)
		a.contains(a.do("new_page", args{"url": a.url + "/account", "isolatedContext": "guest"}), `t3 "Signed out"`)
		a.equal(a.eval("document.title"), "Signed out")
	},
	"list_pages select_page close_page": func(a *agent) {
		one, two := a.page(`<title>One</title>`), a.page(`<title>Two</title>`)
		a.open(one)
		a.do("new_page", args{"url": two})
		a.equal(a.do("list_pages", nil), `t1 "One" `+one+"\n"+`t2 "Two" `+two+" [selected]")
		a.do("select_page", args{"page": "t1", "bringToFront": true})
		a.equal(a.eval("document.title"), "One")
		a.equal(a.do("close_page", args{"page": "t2"}), "Closed t2.")
		a.equal(a.do("close_page", nil), "Closed t1.\nNo tab is selected.")
		a.equal(len(a.sessionStatus(a.id).Pages), 0)
		a.contains(a.open(one), "t3 ")
	},
	"mock_requests save_har export_flow": func(a *agent) {
		a.mock(args{"url": "/account", "body": "<title>Mocked</title>"})
		a.contains(a.open(a.url+"/account"), `"Mocked"`)
		a.contains(a.read(a.match(`^Saved to (\S+\.har)`, a.do("save_har", nil))), `"_mocked": true`)
		a.contains(a.do("export_flow", args{"filePath": "mocked.json"}), "2 step(s)", "It checks nothing")
	},
	"inspect check_layout": func(a *agent) {
		a.open(a.page(`<style>p { width: 900px }</style><p>Wide</p>`))
		wide := a.match(`\[(e\d+)\] <p> "Wide" overflows`, a.do("check_layout", args{"widths": []int{400}}))
		a.contains(a.do("inspect", args{"uid": wide}), "p { width: 900px }")
	},
	"set_storage list_storage": func(a *agent) {
		a.open(a.url + "/account")
		a.do("set_storage", args{"type": "session", "name": "step", "value": "2"})
		a.contains(a.do("list_storage", nil), `"step" "2"`)
	},
	"list_page_tools call_page_tool": func(a *agent) {
		a.open(a.page(toolsPage))
		a.contains(a.do("list_page_tools", nil), `"add"`)
		a.contains(a.do("call_page_tool", args{"name": "add", "input": args{"text": "Milk"}}), `{"count":1}`)
	},
	"handle_dialog": func(a *agent) {
		a.open(a.page(`<button onclick="answer = prompt('Colour?', 'red')">Ask</button>`))
		a.contains(a.click(`button "Ask"`), `prompt "Colour?", offering "red"`)
		a.fails("DIALOG_OPEN", "take_snapshot", nil)
		a.do("handle_dialog", args{"action": "accept", "promptText": "blue"})
		a.equal(a.eval("answer"), "blue")
		a.click(`button "Ask"`)
		a.do("handle_dialog", args{"action": "dismiss"})
		a.equal(a.eval("answer"), "null")
		a.fails("ACTION_FAILED", "handle_dialog", args{"action": "accept"})
	},
	"take_snapshot": func(a *agent) {
		frame := a.page(`<title>Inner</title><button>Pay</button>`)
		url := a.page(`<title>Shop</title><h2>Cart</h2><p>Two "items"</p><input aria-label=Code value=X1 required><iframe title=Card src=%q></iframe>`, crossSite(frame))
		a.open(url)
		want := `[e1] page "Shop" ` + url + `
 [e2] heading "Cart" level=2
 [e3] "Two \"items\""
 [e4] textbox "Code" value="X1" required
 [e5] iframe "Card"
  [e6] button "Pay"`
		a.equal(a.do("take_snapshot", nil), want)
		a.do("take_snapshot", args{"filePath": "tree.txt"})
		a.equal(a.read(filepath.Join(a.project, "tree.txt")), want+"\n")
		a.contains(a.do("take_snapshot", args{"verbose": true}), "paragraph", `[e6] button "Pay"`)
	},
	"take_screenshot": func(a *agent) {
		a.open(a.page(`<body style="margin:0;height:1500px;background:#00f"><button style="width:80px;height:40px">Go</button>`))
		a.equal(colourOf(a.screenshot(nil)), [3]uint8{0, 0, 255})
		a.equal(a.screenshot(args{"fullPage": true}).Bounds().Dy(), 1500)
		a.equal(a.screenshot(args{"uid": a.uid("button")}).Bounds().Size(), image.Pt(80, 40))
		a.do("take_screenshot", args{"filePath": "shots/page.jpg"})
		_, format, err := image.Decode(strings.NewReader(a.read(filepath.Join(a.project, "shots/page.jpg"))))
		a.must(err)
		a.equal(format, "jpeg")
	},
	"wait_for": func(a *agent) {
		a.open(a.page(`<p id=p>Working</p>`))
		a.fails("TIMEOUT", "wait_for", args{"text": []string{"Done"}, "timeout": 100})
		a.eval(`setTimeout(() => p.textContent = 'Done', 300)`)
		a.contains(a.do("wait_for", args{"text": []string{"Done", "Failed"}}), `] "Done"`)
	},
	"evaluate_script": func(a *agent) {
		a.open(a.page(form))
		a.equal(a.do("evaluate_script", args{"function": "el => ({tag: el.tagName})", "args": []string{a.uid(`button "Buy"`)}}), `{"tag":"BUTTON"}`)
		a.write(filepath.Join(a.project, "title.json"), "{}")
		a.write(filepath.Join(a.project, "title.js"), "document.title + '!'")
		a.do("evaluate_script", args{"sourcePath": "title.js", "format": "script", "filePath": "title.txt"})
		a.equal(a.read(filepath.Join(a.project, "title.txt")), `"Form!"`)
		a.equal(a.read(filepath.Join(a.project, "title.json")), "{}")
		a.equal(a.do("evaluate_script", args{"function": "() => confirm('Sure?')", "dialogAction": "dismiss"}), "false")
		a.contains(a.fails("ACTION_FAILED", "evaluate_script", args{"function": "() => { throw new Error('boom') }"}), "boom")
	},
	"click": func(a *agent) {
		next := a.page(`<title>Next</title>`)
		a.open(a.page(form+`<a href=%q>Onward</a>`, next))
		a.equal(a.do("click", args{"uid": a.uid(`button "Buy"`), "dblClick": true}), clickedInVain)
		a.equal(a.eval("log.join()"), "enter,click,click,double")
		a.contains(a.do("click", args{"uid": a.uid("link"), "includeSnapshot": true}), `page "Next"`, `t1 is now at "Next" `+strings.TrimPrefix(next, a.url))
	},
	"request_user": func(a *agent) {
		a.open(a.url + "/account")
		a.contains(a.fails("TIMEOUT", "request_user", args{"message": "Sign in", "timeout": 50}), "in the browser's window")
		for flag, code := range map[string]string{"--decline": "CANCELLED", "--decline=false": ""} {
			asked := a.start("request_user", args{"message": "Sign in"})
			a.eventually("the request", func() bool { return strings.Contains(a.cli("status"), `Needs you in t1: "Sign in"`) })
			a.cli("answer", a.id, flag)
			a.equal((<-asked).code(), code)
		}
	},
	"click_at": func(a *agent) {
		a.open(a.page(`<body style="margin:0"><canvas onclick="at = [event.offsetX, event.offsetY, event.isTrusted]"></canvas>`))
		a.do("click_at", args{"x": 40, "y": 25})
		a.equal(a.eval("at"), "[40,25,true]")
		a.contains(a.fails("INVALID_ARGUMENTS", "click_at", args{"x": 40, "y": 9000}), "outside the viewport")
	},
	"mouse": func(a *agent) {
		a.open(a.page(`<body style="margin:0;height:3000px"><canvas onpointermove="event.buttons && line.push(event.x)"></canvas><script>line = []</script>`))
		a.fails("ACTION_FAILED", "mouse", args{"type": "up"})
		a.contains(a.steps("mouse", args{"type": "down", "x": 10, "y": 10}, "mouse", args{"type": "move", "x": 20, "y": 30}, "mouse", args{"type": "up", "x": 40, "y": 30},
			"mouse", args{"type": "move", "x": 60, "y": 30}).text, "3. Released.")
		a.equal(a.eval("line.join()"), "20,40")
		a.contains(a.do("mouse", args{"type": "wheel", "deltaY": 120}), "Scrolled to y=120 of")
	},
	"paste": func(a *agent) {
		a.open(a.page(`<input id=field aria-label=Code onpaste="heard = event.clipboardData.getData('text')">`))
		a.fails("ACTION_FAILED", "paste", args{"text": "123"})
		a.do("click", target("textbox", "Code"))
		a.equal(a.do("paste", args{"text": "123"}), "Pasted.")
		a.equal(a.eval("field.value + heard"), "123123")
	},
	"scroll": func(a *agent) {
		a.open(a.page(`<body style="margin:0;height:5000px"><div id=pane style="height:100px;overflow:auto"><p style="height:900px;margin:0">Inside</div>
			<button style="position:absolute;top:3000px">Far</button>`))
		a.do("resize_page", args{"width": 500, "height": 1000})
		a.equal(a.do("scroll", nil), "Scrolled to y=800 of 4000.")
		a.equal(a.do("scroll", args{"direction": "up", "amount": 300}), "Scrolled to y=500 of 4000.")
		a.equal(a.do("scroll", args{"direction": "bottom", "target": args{"name": "Inside"}}), "Scrolled to y=800 of 800.")
		a.do("scroll", args{"uid": a.uid("button")})
		a.equal(a.eval("[pane.scrollTop, scrollY > 2000 && scrollY < 3000]"), "[800,true]")
	},
	"read_table": func(a *agent) {
		a.open(a.page(`<ul><li><b>Tea</b> <i>2</i><li><b>Rice</b> <i>5</i></ul>`))
		a.equal(a.do("read_table", target("list", "")), "Read 2 of 2 rows.\n<page>\nTea,2\nRice,5\n</page>")
	},
	"save_pdf": func(a *agent) {
		a.open(a.page(`<title>Invoice 7</title><h1>Total</h1>`))
		a.do("save_pdf", args{"filePath": "invoice.pdf"})
		a.contains(a.read(filepath.Join(a.project, "invoice.pdf")), "%PDF-", "Invoice 7", "%%EOF")
		a.contains(a.read(strings.TrimPrefix(a.do("save_pdf", nil), "Saved to ")), "%PDF-")
	},
	"list_downloads": func(a *agent) {
		a.equal(a.do("list_downloads", args{"wait": 10}), "You have no downloads.")
		a.contains(a.open(a.attachment("direct")), "a file to download")
		a.equal(a.read(a.downloaded()), "direct")
	},
	"read_page": func(a *agent) {
		frame := crossSite(a.page(`<p>From a frame`))
		a.open(a.page(`<nav><a href=/menu>Menu</a></nav><main><h1>Title</h1><p>See <a href="/docs?a=1">the <b>docs</b></a>.<p hidden>Hidden
			<table><tr><th>Name<th>Age<tr><td>Ada<td>36</table><pre><code class=language-go>if x {
	y()
}</code></pre><input type=password value=hunter2><div id=host><i>slotted</i></div><iframe src=%q></iframe></main>
			<script>host.attachShadow({mode: 'closed'}).innerHTML = '<p>Shadow and <slot></slot></p>'</script>`, frame))
		a.equal(a.do("read_page", nil), "<page>\n# Title\n\nSee [the **docs**](/docs?a=1).\n\n| Name | Age |\n|---|---|\n| Ada | 36 |\n\n"+
			"```go\nif x {\n\ty()\n}\n```\n\nShadow and *slotted*\n\nFrom a frame\n</page>")
	},
	"fill": func(a *agent) {
		a.open(a.page(form))
		a.do("fill", args{"uid": a.uid(`textbox "Name"`), "value": "Zoë"})
		a.equal(a.eval("who.value"), "Zoë")
		a.contains(a.fails("ACTION_FAILED", "fill", args{"uid": a.uid("combobox"), "value": "Huge"}), "Huge", a.uid("combobox"))
	},
	"fill_form": func(a *agent) {
		a.open(a.page(form))
		a.do("fill_form", args{"elements": []args{
			{"uid": a.uid(`textbox "Name"`), "value": "Ada"},
			{"uid": a.uid("combobox"), "value": "Large"},
			{"uid": a.uid("checkbox"), "value": "true"},
		}})
		a.equal(a.eval("[who.value, size.value, gift.checked]"), `["Ada","l",true]`)
	},
	"type_text": func(a *agent) {
		a.open(a.page(form))
		a.click(`textbox "Name"`)
		a.do("type_text", args{"text": "hi", "submitKey": "Enter"})
		a.equal(a.eval("who.value + ' ' + log"), "hi h,i,Enter")
	},
	"press_key": func(a *agent) {
		a.open(a.page(form))
		a.do("press_key", args{"key": "Control+y"})
		a.equal(a.eval("log.at(-1)"), "^y")
		a.fails("INVALID_ARGUMENTS", "press_key", args{"key": "NoSuchKey"})
	},
	"hover": func(a *agent) {
		a.open(a.page(form))
		a.do("hover", args{"uid": a.uid(`button "Buy"`)})
		a.equal(a.eval("log.join()"), "enter")
	},
	"drag": func(a *agent) {
		a.open(a.page(`<button draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</button>
			<button ondragover="event.preventDefault()" ondrop="dropped = event.dataTransfer.getData('text')">Bin</button>`))
		a.do("drag", args{"from_uid": a.uid(`button "Card"`), "to_uid": a.uid(`button "Bin"`)})
		a.equal(a.eval("dropped"), "card")
	},
	"upload_file": func(a *agent) {
		a.open(a.page(form))
		a.write(filepath.Join(a.project, "note.txt"), "hello")
		a.do("upload_file", args{"uid": a.uid(`button "Attachment"`), "filePaths": []string{"note.txt"}})
		a.equal(a.eval("file.files[0].name + await file.files[0].text()"), "note.txthello")
		a.fails("INVALID_ARGUMENTS", "upload_file", args{"uid": a.uid(`button "Attachment"`), "filePaths": []string{"missing.txt"}})
	},
	"resize_page": func(a *agent) {
		a.open(a.page(form))
		a.do("emulate", args{"colorScheme": "dark"})
		a.do("resize_page", args{"width": 500, "height": 400})
		a.equal(a.eval("[innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]"), "[500,400,true]")
		a.do("emulate", nil)
		a.equal(a.eval("[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"), "[500,false]")
	},
	"emulate": func(a *agent) {
		echo := a.handle(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.UserAgent()+" "+r.Header.Get("X-Test"))
		})
		a.open(a.page(form))
		a.do("emulate", args{"userAgent": "Probe", "viewport": "400x700x2", "extraHttpHeaders": args{"X-Test": "yes"}})
		a.equal(a.eval("[innerWidth, devicePixelRatio, await (await fetch('"+echo+"')).text()]"), `[400,2,"Probe yes"]`)
		a.do("emulate", args{"networkConditions": "Offline"})
		a.equal(a.eval("navigator.onLine"), "false")
		a.equal(a.do("list_console_messages", nil), "<page>\n<no console messages found>\n</page>")
	},
	"list_console_messages get_console_message": func(a *agent) {
		a.open(a.page(`<script>console.log('hello', {n: 41}); nothing()</script>`))
		errs := a.do("list_console_messages", args{"types": []string{"error"}})
		a.contains(errs, "nothing is not defined")
		a.lacks(errs, "hello")
		id := a.match(`msgid=(\d+) \[log\] hello`, a.do("list_console_messages", nil))
		a.contains(a.do("get_console_message", args{"msgid": json.Number(id)}), `{"n":41}`)
	},
	"list_network_requests get_network_request": func(a *agent) {
		api := a.serve("application/json", `{"stock":12}`)
		a.open(a.page(form))
		a.eval("await (await fetch('" + api + "', {method: 'POST', body: 'sku=9'})).text()")
		id := json.Number(a.match(`reqid=(\d+) POST `+api, a.do("list_network_requests", args{"resourceTypes": []string{"fetch"}})))
		a.contains(a.do("get_network_request", args{"reqid": id}), "sku=9", `{"stock":12}`)
		a.contains(a.do("get_network_request", args{"reqid": id, "responseFilePath": "body.json"}), filepath.Join(a.project, "body.json"))
		a.equal(a.read(filepath.Join(a.project, "body.json")), `{"stock":12}`)
	},
	"get_css_styles": func(a *agent) {
		a.open(a.page(`<style>.buy { color: teal }</style><button class=buy>Buy</button>`))
		uid := a.uid("button")
		a.contains(a.do("get_css_styles", args{"uid": uid}), ".buy", "color: teal", `uid: "`+uid+`"`)
	},
	"set_logpoints": func(a *agent) {
		script := a.serve("text/javascript", "function add(x, y) {\n  return x + y\n}\n") + "sum.js"
		a.open(a.page(`<script src=%q></script>`, script))
		a.do("set_logpoints", args{"logpoints": []string{"sum.js:2 'adding', x"}})
		a.equal(a.eval("add(20, 1)"), "21")
		a.contains(a.do("list_console_messages", nil), "adding 20")
	},
	"screencast_start screencast_stop": func(a *agent) {
		a.open(a.page(`<p id=p></p><script>var frames_ = 0; (function tick() { p.textContent = ++frames_; requestAnimationFrame(tick) })()</script>`))
		a.fails("ACTION_FAILED", "screencast_stop", nil)
		a.do("screencast_start", args{"filePath": "flow.mp4"})
		a.eval("(async () => { for (let i = 0; i < 60; i++) await new Promise(requestAnimationFrame) })()")
		a.do("screencast_stop", nil)
		a.contains(a.read(filepath.Join(a.project, "flow.mp4")), "ftyp", "mdat")
	},
	"performance_start_trace performance_stop_trace performance_analyze_insight": func(a *agent) {
		url := a.page(`<title>Slow</title><h1>A headline that is the largest paint</h1>`)
		a.open(url)
		a.fails("ACTION_FAILED", "performance_stop_trace", nil)
		a.fails("ACTION_FAILED", "performance_analyze_insight", args{"insightSetId": "NAVIGATION_0", "insightName": "DocumentLatency"})
		a.do("performance_start_trace", args{"autoStop": false})
		a.do("new_page", args{"url": "about:blank"})
		a.contains(a.fails("ACTION_FAILED", "performance_stop_trace", nil), "another of your tabs")
		a.do("select_page", args{"page": "t1"})
		a.eval(`new Promise(done => new PerformanceObserver(done).observe({type: 'largest-contentful-paint', buffered: true}))`)
		a.screenshot(nil) // the paint has reached the trace once it has reached the screen
		report := a.do("performance_stop_trace", args{"filePath": "trace.json"})
		a.contains(report, url, "LCP")
		a.contains(a.read(filepath.Join(a.project, "trace.json")), `"traceEvents"`, url)
		set := a.match(`insight set id: (\S+)`, report)
		a.contains(a.do("performance_analyze_insight", args{"insightSetId": set, "insightName": "LCPBreakdown"}), "Time to first byte")
	},
	"lighthouse_audit": func(a *agent) {
		a.open(a.page(`<title>Audit</title><img src="data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAACADs=" width=9 height=9><p>Text</p>`))
		report := a.do("lighthouse_audit", nil)
		a.contains(report, "Accessibility: ", "image-alt")
		a.contains(a.read(a.match(`(/\S+report\.json)`, report)), `"lighthouseVersion"`)
	},
	"take_heapsnapshot": func(a *agent) {
		a.open(a.page(`<script>class Leaky {}; var kept = new Leaky()</script>`))
		a.do("take_heapsnapshot", args{"filePath": "page.heapsnapshot"})
		heap := a.read(filepath.Join(a.project, "page.heapsnapshot"))
		a.equal(json.Valid([]byte(heap)), true)
		a.contains(heap, `"Leaky"`)
	},
}

func TestEveryAction(t *testing.T) {
	tested := map[string]bool{}
	for names := range effects {
		for name := range strings.FieldsSeq(names) {
			tested[name] = true
		}
	}
	for _, a := range action.All() {
		if !tested[a.Name] {
			t.Errorf("%s has no test", a.Name)
		}
	}
	inOneBrowser(newWorld(t), effectsOf(false))
}

func TestSlowEveryActionThatRecords(t *testing.T) { inOneBrowser(newWorld(t), effectsOf(true)) }

// effectsOf returns the tests of the actions that record for some seconds, or else of the others.
func effectsOf(recording bool) map[string]func(*agent) {
	records, chosen := regexp.MustCompile(`screencast|trace|audit|heap`), maps.Clone(effects)
	maps.DeleteFunc(chosen, func(names string, _ func(*agent)) bool { return records.MatchString(names) != recording })
	return chosen
}

// inOneBrowser runs each test in a session of its own.
func inOneBrowser(w *world, tests map[string]func(*agent)) {
	client := w.routed("")
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		w.TB.(*testing.T).Run(name, func(t *testing.T) {
			a := client.as(t.Name())
			a.world = w.in(t)
			defer a.cli("release", a.id)
			tests[name](a)
		})
	}
}

func (a *agent) screenshot(arguments args) image.Image {
	a.Helper()
	return a.picture(a.try("take_screenshot", arguments))
}

func (w *world) picture(r reply) image.Image {
	w.Helper()
	if len(r.images) != 1 {
		w.Fatalf("want one image, got %d and: %s", len(r.images), r.text)
	}
	picture, format, err := image.Decode(bytes.NewReader(r.images[0].Data))
	w.must(err)
	w.equal(r.images[0].MIMEType, "image/"+format)
	return picture
}

// colourOf returns the colour in the middle of a picture.
func colourOf(picture image.Image) [3]uint8 {
	r, g, b, _ := picture.At(picture.Bounds().Dx()/2, picture.Bounds().Dy()/2).RGBA()
	return [3]uint8{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)}
}
