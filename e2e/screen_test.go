package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var pictures = flag.String("pictures", "", "a directory in which to save pictures of the dashboard")

// screen is the dashboard, open in a second browser that stands for the person's own.
type screen struct{ *devtools }

func (w *world) screen(address string) screen {
	profile := w.mkdir("own-browser")
	w.bystander(profile)
	w.Cleanup(func() { _ = w.command(binary("opencode-browser"), "stop", "--force").Run() }) // the person's use keeps the browser
	s := screen{w.personAt(profile).at("about:blank")}
	s.resize(1440, 900)
	s.call("", "Page.navigate", args{"url": address})
	return s
}

func (s screen) await(condition string) {
	s.Helper()
	s.eventually(condition, func() bool {
		result, _ := s.send("", "Runtime.evaluate", args{"expression": "Boolean(" + condition + ")"})
		return result != nil && result["result"].(args)["value"] == true
	})
}

func (s screen) shows(text string) {
	s.Helper()
	s.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// press works a button by keyboard.
func (s screen) press(selector string) {
	s.Helper()
	s.await(fmt.Sprintf("(document.querySelector(%q)?.focus(), document.activeElement.matches(%[1]q))", selector))
	s.enter()
}

func (s screen) enter() { s.strike(0, "Enter", "Enter", 13, "\r") }

func (s screen) save(name, scheme string) {
	if *pictures != "" {
		time.Sleep(2 * time.Second) // for every tab's picture to be fresh
		s.call("", "Emulation.setEmulatedMedia", args{"features": []args{{"name": "prefers-color-scheme", "value": scheme}}})
		data, _ := base64.StdEncoding.DecodeString(s.call("", "Page.captureScreenshot", nil)["data"].(string))
		s.must(os.WriteFile(filepath.Join(*pictures, name+".png"), data, 0o644))
	}
}

func (s screen) saveAll(name string) {
	if *pictures != "" {
		s.save(name+"-dark", "dark")
		s.resize(390, 844)
		s.save(name+"-phone", "light")
		s.resize(1440, 900)
		s.save(name, "light")
	}
}

// hasSoundLayout runs check_layout's helper, since no agent may open the dashboard.
func (s screen) hasSoundLayout() {
	s.Helper()
	for _, width := range []int{375, 768, 1440} {
		s.resize(width, 900)
		s.equal(s.eval("", s.read(filepath.Join(repo, "internal/page/js/bundle.min.js"))+`.call("layoutFaults", 0, innerWidth).then(JSON.stringify)`), "[]")
	}
}

// resize makes a narrow screen a phone's.
func (s screen) resize(width, height int) {
	phone := width < 700
	s.call("", "Emulation.setDeviceMetricsOverride", args{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone})
	s.call("", "Emulation.setTouchEmulationEnabled", args{"enabled": phone})
}

func (w *world) dashboard() screen { return w.screen(strings.TrimSpace(w.cli("dashboard"))) }

// takeOver takes over the tab that has a title.
func (s screen) takeOver(title string) {
	s.Helper()
	s.press(fmt.Sprintf(`[aria-label="Take over %s"]`, title))
	s.await(`document.querySelector("#control img").naturalWidth`)
}

func (s screen) handBack() {
	s.Helper()
	s.press("[data-do=leave]")
}

type point struct{ x, y float64 }

func (s screen) point(expression string) point {
	s.Helper()
	xy := s.eval("", expression).([]any)
	return point{xy[0].(float64), xy[1].(float64)}
}

// middleOf finds one of the dashboard's own elements.
func (s screen) middleOf(selector string) point {
	s.Helper()
	s.await(fmt.Sprintf("document.querySelector(%q)?.checkVisibility()", selector))
	return s.point(fmt.Sprintf(`(b => [b.x + b.width / 2, b.y + b.height / 2])(document.querySelector(%q).getBoundingClientRect())`, selector))
}

// inTab finds a point of the tab in its picture.
func (s screen) inTab(x, y float64) point {
	s.Helper()
	s.await(`document.querySelector("#control img").naturalWidth && document.querySelector("#question").hidden`)
	return s.point(fmt.Sprintf(`(i => (b => [b.x + %f * b.width / i.naturalWidth, b.y + %f * b.height / i.naturalHeight])(i.getBoundingClientRect()))(document.querySelector("#control img"))`, x, y))
}

// drag presses the mouse at the first point, and lets go at the last.
func (s screen) drag(path ...point) {
	mouse := func(kind string, at point) {
		s.call("", "Input.dispatchMouseEvent", args{"type": kind, "x": at.x, "y": at.y, "button": "left", "buttons": 1, "clickCount": 1})
	}
	mouse("mousePressed", path[0])
	for _, at := range path[1:] {
		mouse("mouseMoved", at)
	}
	mouse("mouseReleased", path[len(path)-1])
}

func (s screen) click(at point) { s.drag(at) }

// touch is drag for a finger. Its events are 20 ms apart, however slow the machine.
func (s screen) touch(path ...point) {
	now := float64(time.Now().UnixMilli()) / 1000
	for i, at := range path {
		kind := map[bool]string{true: "touchStart", false: "touchMove"}[i == 0]
		s.call("", "Input.dispatchTouchEvent", args{"type": kind, "touchPoints": []args{{"x": at.x, "y": at.y}}, "timestamp": now + float64(i)/50})
	}
	s.call("", "Input.dispatchTouchEvent", args{"type": "touchEnd", "touchPoints": []args{}, "timestamp": now + float64(len(path))/50})
}

const alt, control, meta, shift = 1, 2, 4, 8

// strike presses a key as the system would, with the edits that it makes of it.
func (s screen) strike(modifiers int, key, code string, keyCode int, text string, commands ...string) {
	event := args{"type": "keyDown", "modifiers": modifiers, "key": key, "code": code, "windowsVirtualKeyCode": keyCode, "text": text, "commands": append([]string{}, commands...)}
	s.call("", "Input.dispatchKeyEvent", event)
	s.call("", "Input.dispatchKeyEvent", args{"type": "keyUp", "key": key, "code": code, "windowsVirtualKeyCode": keyCode})
}

func (s screen) types(text string) {
	for _, r := range text {
		s.strike(0, string(r), "", 0, string(r))
	}
}

// compose goes through an input method's drafts, and commits nothing.
func (s screen) compose(drafts ...string) {
	for _, draft := range drafts {
		s.strike(0, "Process", "", 229, "")
		s.call("", "Input.imeSetComposition", args{"text": draft, "selectionStart": len([]rune(draft)), "selectionEnd": len([]rune(draft))})
	}
}

func (s screen) commit(text string) { s.call("", "Input.insertText", args{"text": text}) }

// clipboard runs a method of the person's own.
func (s screen) clipboard(call string) any {
	s.call("", "Browser.grantPermissions", args{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	return s.eval("", "navigator.clipboard."+call)
}

// titled waits until a tab of the session has a title, which is how these pages report.
func (w *world) titled(session, title string) {
	w.Helper()
	var titles []string
	if !poll(func() bool {
		titles = nil
		for _, p := range w.sessionStatus(session).Pages {
			titles = append(titles, p.Title)
		}
		return slices.Contains(titles, title)
	}) {
		w.Fatalf("no tab is titled %q: %q", title, titles)
	}
}
