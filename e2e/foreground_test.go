package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// framesKeepComing draws so many frames within a wait that a tab in the background, at one or two a second, never could.
const framesKeepComing = `<div id=box style="width: 9px; height: 9px; background: red"></div><script>
	let frames = 0
	const draw = () => { box.style.marginLeft = frames++ % 99 + "px"; requestAnimationFrame(draw) }
	draw()</script>`

func (a *agent) drawsAtFullRate() {
	a.Helper()
	a.open(a.page(framesKeepComing))
	a.do("wait_for", args{"function": "frames > 200", "timeout": patience.Milliseconds()})
}

func TestAnAgentsTabActsAsIfInFrontWhileItIsWorkedIn(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *world{
		"a shared window":     func(t *testing.T) *world { return newWorld(t) },
		"a window of its own": func(t *testing.T) *world { return newWorld(t, "SESSION_LAYOUT=window-per-session") },
		"the person's browser": func(t *testing.T) *world {
			w := newWorld(t)
			w.everyday("--remote-debugging-port=0 about:blank")
			return w
		},
		"headless": func(t *testing.T) *world { return newHeadless(t) },
	} {
		t.Run(name, func(t *testing.T) {
			a := start(t).agent()
			a.open(a.url + "/account") // which is in front, if any tab is
			a.do("new_page", args{"url": "about:blank"})
			for range 3 { // a page with nothing to draw is the slowest to take input
				a.open(a.page(`<canvas onmousedown="pressed = true"></canvas>`))
				a.do("click_at", args{"x": 20, "y": 20})
				a.equal(a.eval("globalThis.pressed"), "true")
			}
			a.drawsAtFullRate()
			if name != "a shared window" {
				return
			}
			url, slowed := a.signal()
			a.eval(`void (function watch(last, slow) { requestAnimationFrame((now) => {
				slow = now - last > 500 ? slow + 1 : 0
				slow > 2 ? fetch("` + url + `") : watch(now, slow)
			}) })(0, 0)`)
			a.eventually("the tab to rest", func() bool { return slowed.Load() > 0 })
			a.do("wait_for", args{"function": "(globalThis.from ??= frames) + 200 < frames", "timeout": patience.Milliseconds()})
		})
	}
}

// selection reads one of the desktop's clipboards. setSelection fills it, as another program would.
func (w *world) selection(name string) string {
	out, _ := w.command("xclip", "-out", "-selection", name).Output()
	return string(out)
}

func (w *world) setSelection(name, text string) {
	cmd := w.command("xclip", "-quiet", "-in", "-selection", name)
	cmd.Stdin = strings.NewReader(text)
	w.spawn(cmd)
	w.eventually("the clipboard to be set", func() bool { return w.selection(name) == text })
}

const copyingPage = `<input id=field aria-label=Field><input type=password aria-label=Password><p id=words>Some <b>words</b></p>
	<div id=rich contenteditable aria-label=Rich role=textbox></div>
	<button onclick="navigator.clipboard.writeText('by the API')">Write</button>
	<button onclick="navigator.clipboard.write([new ClipboardItem({'text/plain': 'an item'})])">Item</button>
	<button onclick="getSelection().selectAllChildren(words); document.execCommand('copy')">Command</button>
	<button onclick="navigator.clipboard.readText().then((text) => words.textContent = 'Read ' + text)">Read</button>
	<iframe sandbox srcdoc="<input aria-label=Sandboxed>"></iframe><iframe id=written></iframe>
	<script>
		heard = []
		addEventListener("paste", (e) => heard.push(e.clipboardData.getData("text")), true)
		written.contentDocument.write("<input value=rewritten><button onclick='document.body.firstChild.select(); document.execCommand(\"cut\")'>Cut</button>")
		written.contentDocument.close()
	</script>`

func TestEachSessionHasAClipboardOfItsOwn(t *testing.T) {
	for name, start := range map[string]func(*testing.T, ...string) *world{"in a window": newWorld, "headless": newHeadless} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			windowed := w.env["DISPLAY"] != ""
			if windowed {
				w.setSelection("clipboard", "Qzx7 copied")
				w.setSelection("primary", "Qzx7 selected")
			}
			a, b, url := w.agent(), w.agent(), w.page("%s", copyingPage)
			press := func(a *agent, key string) string { return a.do("press_key", args{"key": key}) }
			a.open(url)
			b.open(url)
			for _, field := range []string{"Sandboxed", "Field"} {
				a.do("click", args{"target": args{"name": field}, "button": "middle"})
				a.do("click", target("textbox", field))
				for _, key := range []string{"Control+V", "Shift+Insert", "Meta+v", "Control+Shift+V", "Paste"} {
					w.contains(press(a, key), "Nothing was pasted")
				}
			}
			w.equal(a.eval("field.value + heard"), "")
			w.lacks(a.do("take_snapshot", nil), "Qzx7")

			a.fill("textbox", "Field", "mine")
			press(a, "Control+A")
			w.contains(press(a, "Control+X"), `Copied: "mine"`)
			press(a, "Control+V")
			press(a, "Shift+Insert")
			w.equal(a.eval("field.value + heard"), "mineminemine,mine")
			b.do("click", target("textbox", "Field"))
			w.contains(press(b, "Control+V"), "Nothing was pasted")
			a.fill("textbox", "Password", "hidden")
			press(a, "Control+A")
			w.contains(press(a, "Control+C"), "Nothing was copied")

			a.hears(a.do("click", target("button", "Command")), `Copied: "Some words"`)
			a.hears(a.do("click", target("button", "Cut")), `Copied: "rewritten"`)
			w.equal(a.eval("written.contentDocument.body.firstChild.value"), "")
			a.hears(a.do("click", target("button", "Item")), `Copied: "an item"`)
			w.contains(a.do("click", target("button", "Write")), `Copied: "by the API"`)
			for agent, want := range map[*agent]string{a: "Read by the API", b: "Read "} {
				agent.do("click", target("button", "Read"))
				agent.do("wait_for", args{"function": fmt.Sprintf("words.textContent === %q", want)})
			}

			a.do("new_page", args{"url": crossSite(url)})
			a.eval("getSelection().selectAllChildren(words)")
			press(a, "Control+C")
			a.do("click", target("textbox", "Rich"))
			press(a, "Control+V")
			w.contains(a.eval("rich.innerHTML"), "<b>words</b>")

			a.eval(`void (document.oncopy = (e) => { e.clipboardData.setData("application/x-shape", "circle"); e.preventDefault() },
				document.onpaste = (e) => { got = e.clipboardData.getData("application/x-shape") + (e.clipboardData.files[0]?.size ?? ""); e.preventDefault() })`)
			w.contains(press(a, "Control+C"), "application/x-shape")
			press(a, "Control+V")
			w.equal(a.eval("got"), "circle")
			a.eval(`await navigator.clipboard.write([new ClipboardItem({"image/png": new Blob([new Uint8Array([137, 0, 255])], {type: "image/png"})})])`)
			press(a, "Control+V")
			w.equal(a.eval(`got + (await (await navigator.clipboard.read())[0].getType("image/png")).size`), "33")
			if windowed {
				w.equal(w.selection("clipboard"), "Qzx7 copied")
			}
		})
	}
}

func TestThePersonHasTheirOwnClipboardInAnAgentsTab(t *testing.T) {
	w := newWorld(t)
	w.setSelection("clipboard", "Qzx7-horse")
	a := w.routed("a")
	a.open(w.page(`<form method=post action=%s><input type=password name=p autofocus style="width: 100%%; height: 90vh"
		oninput="document.title = value.length"></form>`, w.page("<title>Sent</title>")))
	asked := a.start("request_user", args{"message": "Sign in."})
	w.eventually("the tab to come forward", func() bool { return w.xdotool("search", "--name", "127.0.0.1") != "" })
	w.eventually("the paste", func() bool {
		w.xdotool("mousemove", "400", "500", "click", "1", "key", "ctrl+a", "ctrl+v")
		return w.sessionStatus("a").Pages[0].Title == "10"
	})
	w.xdotool("key", "Return")
	w.titled("a", "Sent")
	w.cli("answer", "a")
	<-asked
	sent := a.do("get_network_request", args{"reqid": a.requestTo("POST")})
	w.contains(sent, "p=[secret:typed]")
	a.open(w.page("%s", copyingPage))
	w.contains(a.do("click", target("button", "Write")), `Copied: "by the API"`)
	w.equal(w.selection("clipboard"), "Qzx7-horse")
}

func TestAPromptNeverHangsATab(t *testing.T) {
	w := newWorld(t)
	w.flags("--use-fake-device-for-media-stream")
	a := w.agent()
	a.open(crossSite(w.page(`<button onclick="ask()">Ask</button><iframe id=receipt srcdoc=Receipt></iframe>`)))
	for script, said := range map[string]string{
		"new Promise((resolve) => { onafterprint = resolve; print() })":               "asked to print, and nothing was printed. save_pdf",
		"receipt.contentWindow.print()":                                               "asked to print",
		"document.execCommand('print')":                                               "asked to print",
		"Notification.requestPermission()":                                            "asked to send notifications, and was refused. If it needs that, use request_user",
		"navigator.mediaDevices.getUserMedia({video: true})":                          "asked for the camera",
		"navigator.mediaDevices.getUserMedia({audio: true})":                          "asked for the microphone",
		"navigator.mediaDevices.getDisplayMedia()":                                    "asked to record the screen",
		"new Promise((...ends) => navigator.geolocation.getCurrentPosition(...ends))": "emulate's geolocation",
		"new Promise((...ends) => navigator.geolocation.watchPosition(...ends))":      "emulate's geolocation",
		"navigator.usb.requestDevice({filters: []})":                                  "asked to connect to a device",
		"navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})":     "asked for a passkey",
	} {
		a.eval(`void (ended = false, ask = async () => { try { await ` + script + ` } catch {} ended = true })`)
		a.hears(a.do("click", target("button", "Ask")), said)
		a.do("wait_for", args{"function": "ended"})
	}
	w.equal(a.eval("Notification.permission"), "default") // the person can still be asked
	w.contains(a.eval("String(print)"), "[native code]")
}
