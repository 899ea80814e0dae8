package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

// rows puts each element on a line of 50 px, so that the nth is at y = 50n + 25.
const rows = `<title>Start</title><style>body{margin:0} body>:not(script){display:block;box-sizing:border-box;margin:0;height:50px;width:300px}</style>`

func (s screen) row(n int) point { return s.inTab(100, float64(50*n+25)) }

func TestSlowWhateverCanBeTypedArrives(t *testing.T) {
	w := newWorld(t)
	s, a := w.dashboard(), w.routed("a")
	boxes := strings.Repeat(`<input maxlength=1 size=1 oninput="nextSibling?.focus(); report()">`, 6)
	a.open(w.page(rows+`<input oninput="document.title = value"><form action=/login method=post><input type=password name=p style="width:100%%;height:100%%" oninput="document.title = [...value].join()"></form>
		<iframe src=%q style="border:0"></iframe><div id=code>%s</div><script>
		onmessage = (e) => document.title = e.data
		report = (how = "") => document.title = how + [...code.children].map((box) => box.value).join("-")
		code.onpaste = (e) => { e.preventDefault(); [...e.clipboardData.getData("text")].forEach((c, i) => code.children[i].value = c); report("pasted ") }
		</script>`, crossSite(w.page(rows+`<input oninput="parent.postMessage('framed ' + value, '*')">`)), boxes))
	s.takeOver("Start")
	s.click(s.row(0))
	selectAll := func() { s.strike(meta, "a", "KeyQ", 65, "") } // on a French Mac
	for want, typing := range map[string]func(){
		"café": func() { s.types("caf"); s.strike(0, "Dead", "Equal", 187, ""); s.compose("´"); s.commit("é") },
		"日本語":  func() { s.compose("n", "に", "にほんご"); s.commit("日本語") },
		"ж@™👩‍💻": func() {
			s.strike(0, "ж", "Semicolon", 186, "ж")
			s.strike(control|alt, "@", "KeyQ", 81, "")
			s.commit("@")
			s.strike(alt, "™", "Digit2", 50, "")
			s.commit("™")
			s.commit("👩‍💻")
		},
		"one three": func() { s.types("one two"); s.strike(alt, "Backspace", "Backspace", 8, ""); s.types("three") },
		"हिंदी ที่": func() { s.types("हिंदी ที่") },
		"ab":        func() { s.types("b"); s.strike(meta, "ArrowLeft", "ArrowLeft", 37, ""); s.types("a") },
		"ü":         func() { s.types("x"); s.strike(control, "ф", "KeyA", 65, ""); s.types("ü") },
		"naïve": func() { // by the menu of accents, which replaces a letter
			s.types("nai")
			s.call("", "Input.imeSetComposition", args{"text": "ï", "selectionStart": 1, "selectionEnd": 1, "replacementStart": 2, "replacementEnd": 3})
			s.commit("ï")
			s.types("ve")
		},
		"inserted": func() { s.clipboard(`writeText("inserted")`); s.strike(shift, "Insert", "Insert", 45, "") },
		"pasted":   func() { s.clipboard(`writeText("pasted")`); s.strike(meta, "v", "KeyV", 86, "", "paste") },
		"by mouse": func() { s.clipboard(`writeText("by mouse")`); s.click(s.middleOf("[data-do=paste]")) },
		"draft":    func() { s.compose("dra", "draft"); s.click(s.inTab(280, 25)) }, // which a phone's keyboard leaves open
	} {
		selectAll()
		typing()
		w.titled(a.id, want)
	}

	s.click(s.row(2))
	s.shows("Typing in http://localhost")
	s.types("é")
	s.clipboard(`writeText("123456")`)
	s.strike(control, "v", "KeyV", 86, "")
	w.titled(a.id, "framed é123456")
	s.click(s.inTab(10, 160))
	s.strike(control, "v", "KeyV", 86, "")
	w.titled(a.id, "pasted 1-2-3-4-5-6")
	s.press("[data-do=reload]")
	w.titled(a.id, "Start")
	s.click(s.inTab(10, 160))
	s.commit("654321") // as a phone offers a code
	w.titled(a.id, "6-5-4-3-2-1")

	s.click(s.row(1))
	s.clipboard(`writeText("Qzx7")`)
	s.strike(control, "v", "KeyV", 86, "")
	s.types(" pä")
	w.titled(a.id, "Q,z,x,7, ,p,ä")
	s.enter()
	w.eventually("the sign-in", func() bool { return strings.HasPrefix(w.sessionStatus(a.id).Pages[0].Title, "Signed") })
	s.strike(shift, "Escape", "Escape", 27, "")
	w.contains(a.do("list_pages", nil), "The person took over your tabs")
	w.contains(a.do("get_network_request", args{"reqid": a.requestTo("POST")}), "p=[secret:typed]")
	a.open(w.page(`<input autofocus>`))
	a.do("press_key", args{"key": "Control+V"})
	w.equal(a.eval(`document.querySelector("input").value.trim()`), "")
}

func TestSlowAPersonWorksRealWidgets(t *testing.T) {
	w := newWorld(t)
	s, a := w.dashboard(), w.routed("a")
	find := func(selector string) (x, y float64) {
		_, _ = fmt.Sscan(a.eval(fmt.Sprintf(`(e => (e.scrollIntoView({block: "center"}), document.title = "Widgets", b = e.getBoundingClientRect(), [b.x + b.width / 2, b.y + b.height / 2].join(" ")))(document.querySelector(%q))`, selector)), &x, &y)
		return x, y
	}
	a.openWidgets("react")
	x, y := find("[aria-label=Code]")
	s.takeOver("Widgets")
	s.click(s.inTab(x, y))
	s.clipboard(`writeText("481516")`)
	s.strike(control, "v", "KeyV", 86, "")
	s.handBack()
	w.eventually("the take-over to end", func() bool { return !w.sessionStatus(a.id).Paused })
	w.equal(a.held("Code"), "481516")

	x, y = find(".MuiSlider-thumb:has([aria-label=Volume])")
	s.takeOver("Widgets")
	s.drag(s.inTab(x, y), s.inTab(x+40, y), s.inTab(x+2000, y+30)) // past the picture's edge
	s.handBack()
	w.equal(a.held("Volume"), "100")
}

func TestWhatThePictureLeavesOutCanBeAnswered(t *testing.T) {
	w := newWorld(t, "SHOW_SECRET_HEADERS=true")
	s, a := w.dashboard(), w.routed("a")
	a.as("front").open(w.url + "/account") // only the tab in front opens a list for real
	list := `<select aria-label=Country onchange="top.postMessage(value, '*')"><option>Chad<optgroup label=Europe><option disabled>Malta<option>Spain<option>Wales</select>`
	a.open(w.page(rows+`<button onclick="document.title = prompt('Your code?', 'none').length + ' ' + confirm('Sure?')"></button>%s<iframe src=%q style="border:0"></iframe>
		<button id=up></button><input type=date onchange="document.title = value"><p>ABCD-1234</p>
		<button onclick="navigator.clipboard.writeText('recovery')"></button><script>
		onmessage = (e) => document.title = e.data
		onkeydown = (e) => { if (e.key == "Escape") document.body.remove() }
		up.onclick = () => Object.assign(document.createElement("input"), {type: "file", multiple: true,
			oncancel: () => document.title = "no file", async onchange() { document.title = this.files[0].name + " " + await this.files[0].text() + this.files[1].size }}).click()
		</script>`, list, crossSite(w.page(rows+list))))
	s.takeOver("Start")
	const accept, cancel = "#question [name=accept]", "#question [name=cancel]"

	s.click(s.row(0))
	s.shows("Your code?")
	s.shows("A message from " + w.url)
	s.types("Qzx7é")
	s.click(s.middleOf(accept))
	s.shows("Sure?")
	s.click(s.middleOf(cancel))
	w.titled(a.id, "5 false")

	s.click(s.row(1))
	s.middleOf("#question option")
	s.save("list", "light")
	s.click(s.middleOf(`#question option[value="2"]`))
	w.titled(a.id, "Spain")
	s.click(s.row(2)) // in the frame
	s.click(s.middleOf(`#question option[value="3"]`))
	w.titled(a.id, "Wales")
	s.row(2)
	s.strike(0, " ", "Space", 32, " ")
	s.await(`document.activeElement.matches("#question select")`)
	s.strike(0, "Home", "Home", 36, "")
	s.enter()
	w.titled(a.id, "Chad")

	s.click(s.row(3))
	s.middleOf("#question [name=files]")
	s.strike(0, "Escape", "Escape", 27, "")
	w.titled(a.id, "no file")
	s.click(s.row(3))
	s.middleOf("#question [name=files]")
	files := []string{filepath.Join(w.dir, "my passport.txt"), filepath.Join(w.dir, "empty")}
	w.write(files[0], "Ada")
	w.write(files[1], "")
	input := s.call("", "Runtime.evaluate", args{"expression": `document.querySelector("#question [name=files]")`})["result"].(args)["objectId"]
	s.call("", "DOM.setFileInputFiles", args{"objectId": input, "files": files})
	w.titled(a.id, "my passport.txt Ada0")

	s.click(s.row(4))
	s.middleOf("#question [type=date]")
	s.eval("", `document.activeElement.value = "1815-12-10"`)
	s.click(s.middleOf(accept))
	w.titled(a.id, "1815-12-10")

	copied := func(want string) {
		w.Helper()
		w.eventually(want, func() bool { return strings.TrimSpace(s.clipboard("readText()").(string)) == want })
	}
	s.clipboard(`writeText("")`)
	s.drag(s.inTab(1, 258), s.inTab(50, 258), s.inTab(200, 258))
	s.strike(meta, "c", "KeyC", 67, "")
	copied("ABCD-1234")
	s.click(s.inTab(600, 500))
	s.click(s.row(6))
	w.eventually("the page's own copy", func() bool {
		s.click(s.middleOf("[data-do=copy]"))
		return s.clipboard("readText()") == "recovery"
	})
	s.click(s.row(6))
	s.handBack()
	a.open(w.page(`<input autofocus>`))
	a.do("press_key", args{"key": "Control+V"})
	w.equal(a.eval(`document.querySelector("input").value.trim()`), "")

	locked := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+password != "adaQzx7é!" {
			rw.Header().Set("WWW-Authenticate", `Basic realm="Staging"`)
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprint(rw, "<title>Inside</title>")
	})
	a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": locked})
	asked := a.start("request_user", args{"message": "Sign in"})
	s.press("[data-do=help]")
	for _, password := range []string{"wrong", "Qzx7é!"} {
		s.await(`document.activeElement.placeholder == "User name" && !document.activeElement.value`)
		s.shows("Sign in to " + w.url)
		s.types("ada")
		s.strike(0, "Tab", "Tab", 9, "")
		s.types(password)
		s.save("login", "light")
		s.enter()
	}
	w.titled(a.id, "Inside")
	s.press("#control [data-do=done]")
	w.contains((<-asked).text, "it is done")
	a.do("navigate_page", args{"type": "reload"})
	w.contains(a.do("get_network_request", args{"reqid": a.requestTo("GET")}), "[secret:typed]")
	w.lacks(w.log()+w.cli("logs", "--audit")+w.cli("status", "--json"), "Qzx7")
}

func TestATakeOverFollowsAPopupAndOutlastsTheRequest(t *testing.T) {
	w := newWorld(t, "MAX_PAGES=1")
	s, a := w.dashboard(), w.routed("a")
	provider := crossSite(w.page(rows + `<button onclick="opener.postMessage('Approved', '*'); window.close()"></button>`))
	a.open(w.page(rows+`<button onclick="window.open('%s', '', 'width=500,height=400')"></button><input oninput="document.title = value"><script>onmessage = (e) => document.title = e.data</script>`, provider))
	s.takeOver("Start")
	ask := args{"message": "Sign in", "timeout": 100}
	w.contains(a.fails("TIMEOUT", "request_user", ask), "still at work", "same message")
	s.shows("asks: Sign in")

	origin := func(want string) { s.await(fmt.Sprintf(`document.querySelector(".origin").innerText == %q`, want)) }
	s.click(s.row(0))
	origin(crossSite(w.url))
	s.save("popup", "light")
	s.click(s.row(0))
	origin(w.url)
	w.titled(a.id, "Approved")
	s.click(s.row(1))
	s.types("back")
	w.titled(a.id, "back")

	id := w.sessionStatus(a.id).Request.ID
	a.fails("TIMEOUT", "request_user", ask)
	w.equal(w.sessionStatus(a.id).Request.ID, id)
	s.press("#control [data-do=done]")
	s.shows("that it is done")
	w.contains(a.do("request_user", ask), "it is done")
}

func TestAPersonsOwnHeadlessTabWorksAndLasts(t *testing.T) {
	w := newHeadless(t)
	w.cli("open", w.page(rows+`<script>alert("Welcome"); document.title = "Greeted"</script><button onclick="window.open('%s')"></button>`,
		w.page(`<script>document.cookie = "user=" + prompt("Who?") + "; path=/"; window.close()</script>`)))
	s := w.dashboard()
	s.shows("Waiting on its alert")
	s.press(".picture")
	s.shows("Welcome")
	s.enter()
	s.click(s.row(0))
	s.shows("Who?")
	s.types("ada")
	s.enter()
	w.eventually("the popup to close", func() bool { return strings.Count(w.cli("tabs"), "\n") == 1 })
	s.await(`document.querySelector("#control nav").childElementCount == 0`)
	s.eval("", `document.querySelector(".url").focus(); document.querySelector(".url").select()`)
	s.commit(w.url + "/account")
	s.enter()
	w.eventually("the page", func() bool { return strings.Contains(w.cli("tabs"), "Signed in as ada") })

	// With the dashboard gone and no linger, only the person's use keeps the browser.
	pid := w.status().Browser.PID
	s.call("", "Page.navigate", args{"url": "about:blank"})
	a := w.routed("a")
	a.open(w.url + "/account")
	a.leave()
	w.eventually("the broker to find itself unwanted", func() bool { return len(w.status().Sessions) == 0 })
	w.contains(w.agent().open(w.url+"/account"), "Signed in as ada")
	w.equal(w.status().Browser.PID, pid)
	w.contains(w.cli("tabs"), "Signed in as ada")
	w.cli("stop")

	w.set("IDLE_MINUTES=0.01")
	w.cli("open", w.url)
	w.eventually("the browser to end by itself", func() bool { return !w.status().Running })
}

func TestAPhoneCanSignIn(t *testing.T) {
	w := newWorld(t)
	s, a := w.screen("about:blank"), w.routed("a")
	s.resize(390, 844)
	s.call("", "Page.navigate", args{"url": strings.TrimSpace(w.cli("dashboard"))})
	a.open(w.page(rows + `<input oninput="document.title = value"><input type=range value=0 onchange="document.title = value"><p style="height:3000px">Terms of service</p>
		<script>onscroll = () => document.title = scrollY > 100 ? "Scrolled" : "Start"</script>`))
	a.do("emulate", args{"viewport": "1000x700", "userAgent": "Robot"})
	asked := a.start("request_user", args{"message": "Please accept the terms, and solve the puzzle."})
	s.touch(s.middleOf("[data-do=help]"))
	s.await(`document.querySelector("#control img").naturalWidth == 390`)
	w.equal(s.eval("", `document.activeElement.inputMode`), "none")
	s.touch(s.row(0))
	s.await(`document.activeElement.matches("textarea[inputmode=text]")`)
	s.compose("a", "ad", "adax")
	s.commit("adax")
	s.strike(0, "Unidentified", "", 229, "", "deleteBackward")
	w.titled(a.id, "ada")
	s.save("control-phone", "light")
	s.touch(s.inTab(8, 75), s.inTab(60, 77), s.inTab(350, 80))
	w.titled(a.id, "100")
	s.touch(s.inTab(200, 450), s.inTab(200, 400), s.inTab(200, 200))
	w.titled(a.id, "Scrolled")
	w.equal(s.eval("", `document.documentElement.scrollWidth`), 390.0)
	s.press("#control [data-do=done]") // a tap so soon would only stop the fling
	w.contains((<-asked).text, "it is done")
	w.equal(a.eval(`innerWidth + navigator.userAgent`), "1000Robot")
}

func TestATakeOverHidesPasswordsThatGoAtOnceAndSaysWhoAsks(t *testing.T) {
	w := newWorld(t)
	s, a := w.dashboard(), w.routed("a")
	field := `<input type=password oninput="if (value.length == 6) { fetch('/account', {method: 'POST', body: value}); document.title = 'Sent ' + ++sent; value = ''; blur() }">`
	a.open(w.page(rows+field+`<button onclick="previousSibling.type = 'text'"></button><iframe src=%q style="border:0"></iframe><script>sent = 0</script>`,
		crossSite(w.page(rows+`<button onclick="prompt('Your password?')"></button>`))))
	s.takeOver("Start")
	for i, enter := range []func(){
		func() { s.types("739154") },
		func() { s.clipboard(`writeText("860213")`); s.strike(control, "v", "KeyV", 86, "") },
		func() { s.click(s.row(1)); s.click(s.row(0)); s.types("402817") }, // while it shows
	} {
		s.click(s.row(0))
		enter()
		w.titled(a.id, fmt.Sprint("Sent ", i+1))
	}
	s.click(s.row(2))
	s.shows("A message from " + crossSite(w.url))
	s.enter()

	a.fails("TIMEOUT", "request_user", args{"message": "Pay", "timeout": 1})
	held := a.start("press_key", args{"key": "Enter"})
	w.eventually("the call to be held", func() bool { r := w.sessionStatus(a.id).Running; return r != nil && r.Held })
	s.press("#control [data-do=decline]")
	w.coded("CANCELLED", <-held)
	for i := range 3 {
		w.contains(a.do("get_network_request", args{"reqid": a.requestTo("POST") + i}), "Body\n[secret:typed]\n")
	}

	a.eval("void (onpointerdown = () => setTimeout(() => { for (;;); }))")
	s.takeOver("Sent 3")
	s.click(s.row(0))
	s.shows("The page is not responding")
}
