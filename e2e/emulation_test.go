package e2e

import (
	"fmt"
	"image"
	"io"
	"math"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"
)

const red = `<body style="margin:0"><div role=button aria-label=Red onclick="hit = true"
	style="position:absolute;left:200px;top:300px;width:60px;height:40px;background:#f00"></div>`

// clicksWhatItSees finds the red box in a screenshot, and clicks there as the reply says to.
func (a *agent) clicksWhatItSees() {
	a.Helper()
	r := a.try("take_screenshot", nil)
	picture := a.picture(r)
	factor, err := strconv.ParseFloat(a.match(`divide its pixels by ([\d.]*\d)`, r.text+" divide its pixels by 1"), 64)
	a.must(err)
	var box image.Rectangle
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 0xf000 && g < 0x1000 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	a.eval("hit = false")
	a.do("click_at", args{"x": float64(box.Min.X+box.Max.X) / 2 / factor, "y": float64(box.Min.Y+box.Max.Y) / 2 / factor})
	a.equal(a.eval("hit"), "true")
}

// allRed checks a picture's size, and that its corners are red.
func (w *world) allRed(picture image.Image, width, height int) {
	w.Helper()
	w.equal(picture.Bounds().Size(), image.Pt(width, height))
	for _, at := range []image.Point{{1, 1}, {width - 2, height - 2}} {
		if r, g, _, _ := picture.At(at.X, at.Y).RGBA(); r < 0xf000 || g > 0x1000 {
			w.Errorf("%v is not red", at)
		}
	}
}

func TestEmulationAndPictures(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.config().Browser.Profile, "Default", "Preferences"), // the person's zoom of one site, to 150%
		fmt.Sprintf(`{"partition":{"per_host_zoom_levels":{"x":{"localhost":{"zoom_level":%v}}}}}`, math.Log(1.5)/math.Log(1.2)))
	inOneBrowser(w, map[string]func(*agent){
		"a service worker is not taken offline, and the reply says so": func(a *agent) {
			worker := a.handle(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/javascript")
				w.Header().Set("Service-Worker-Allowed", "/")
				_, _ = io.WriteString(w, `onactivate = () => clients.claim()`)
			})
			a.do("new_page", args{"url": a.page(`Shop`), "isolatedContext": "worker"})
			a.lacks(a.do("emulate", args{"networkConditions": "Fast 4G"}), "service worker")
			a.eval(`new Promise(done => { navigator.serviceWorker.oncontrollerchange = () => done(); navigator.serviceWorker.register('` + worker + `', {scope: '/'}) })`)
			a.contains(a.do("emulate", args{"networkConditions": "Offline"}), "service worker")
		},
		"a device, locale and timezone reach frames and workers": func(a *agent) {
			const report = `[/iPhone/.test(navigator.userAgent), navigator.language, new Date(0).toLocaleString()].join(' ')`
			const want = "true de-DE 1.1.1970, 09:00:00"
			language := a.handle(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.WriteString(w, r.Header.Get("Accept-Language"))
			})
			frame := crossSite(a.page(`<script>top.postMessage(` + report + `, '*')</script>`))
			worker := a.serve("text/javascript", `postMessage(`+report+`)`)
			a.open(a.page(`<meta name=viewport content="width=device-width">`))
			a.equal(a.do("emulate", args{"device": "iphone 15", "locale": "de-DE", "timezone": "Asia/Tokyo"}),
				"Emulating device iPhone 15; viewport 393x659x3,mobile,touch; locale de-DE; timezone Asia/Tokyo.")
			a.equal(a.eval(report), want)
			a.equal(a.eval("[innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0]"), "[393,3,true]")
			a.contains(a.eval("(await fetch('"+language+"')).text()"), "de-DE")
			a.equal(a.eval(`new Promise(done => { onmessage = e => done(e.data); document.body.innerHTML = '<iframe src=`+frame+`></iframe>' })`), want)
			a.equal(a.eval(`new Promise(done => new Worker('`+worker+`').onmessage = e => done(e.data))`), want)

			a.contains(a.fails("INVALID_ARGUMENTS", "emulate", args{"timezone": "Asia/Tokio"}), "no timezone")
			a.contains(a.fails("INVALID_ARGUMENTS", "emulate", args{"locale": "German"}), "no locale")
			a.contains(a.fails("INVALID_ARGUMENTS", "emulate", args{"device": "iPhone15 pro"}), "iPhone 15 Pro")
			a.equal(a.eval(report), want)
			a.do("emulate", nil)
			a.lacks(a.eval(report), "true", "de-DE", "09:00")
		},
		"a change reloads nothing and says what it dropped": func(a *agent) {
			a.open(a.page(`<input aria-label=Notes id=notes>`))
			a.fill("textbox", "Notes", "kept")
			a.equal(a.do("emulate", args{"viewport": "390x844x3,mobile,touch"}), "Emulating viewport 390x844x3,mobile,touch.")
			a.equal(a.do("emulate", args{"networkConditions": "Offline"}), "Emulating networkConditions Offline. Dropped: viewport.")
			a.equal(a.eval("notes.value + await fetch('/account').then(() => ' online', () => ' offline')"), "kept offline")
			a.equal(a.do("emulate", nil), "Emulating nothing. Dropped: networkConditions.")
			a.equal(a.eval("(await fetch('/account')).ok && navigator.onLine"), "true")
		},
		"a position arrives in this tab alone": func(a *agent) {
			const locate = `new Promise(done => navigator.geolocation.getCurrentPosition(p => done(p.coords.latitude + ',' + p.coords.longitude), e => done(e.code)))`
			const permission = `(await navigator.permissions.query({name: 'geolocation'})).state`
			url := a.page(`<title>Map</title>`)
			a.open(url)
			a.do("new_page", args{"url": url})
			before := a.eval(permission)
			a.do("emulate", args{"geolocation": "59.91,10.75"})
			a.equal(a.eval(locate)+a.eval(permission), "59.91,10.75granted")
			a.equal(a.evalIn("t1", permission), before)
			a.eval("navigator.geolocation.watchPosition(p => window.latest = p.coords.latitude)")
			a.do("emulate", args{"geolocation": "0,0"})
			a.eventually("the watcher to hear", func() bool { return a.eval("window.latest") == "0" })
			a.open(url + "?again")
			a.equal(a.eval(locate), "0,0")
			a.do("emulate", nil)
			a.equal(a.eval(permission), before)
		},
		"pictures at another scale": func(a *agent) {
			a.open(a.page(red))
			for _, viewport := range []string{"400x700x2", "900x2400x2", "400x700x2,mobile"} {
				a.do("emulate", args{"viewport": viewport})
				a.clicksWhatItSees()
				a.allRed(a.screenshot(target("button", "Red")), 60, 40)
			}
		},
		"pictures under the person's zoom": func(a *agent) {
			url := a.page(red)
			a.open(crossSite(url))
			a.equal(a.eval("devicePixelRatio"), "1.5")
			a.clicksWhatItSees()
			a.allRed(a.screenshot(target("button", "Red")), 60, 40)
			a.do("resize_page", args{"width": 375, "height": 667})
			a.equal(a.eval("[innerWidth, innerHeight]"), "[375,667]")
			a.open(url)
			a.equal(a.eval("[innerWidth, innerHeight]"), "[375,667]")
		},
		"an element far down, and in frames": func(a *agent) {
			frame := func(url string) string {
				return `<div style="height:2000px"></div><iframe style="border:7px solid;padding:5px" width=300 height=200 src=` + url + `></iframe>`
			}
			for _, body := range []string{frame(a.page(red)), frame(crossSite(a.page(red)))} {
				a.open(a.page(body))
				a.allRed(a.screenshot(target("button", "Red")), 60, 40)
			}
			a.open(a.page(`<div style="height:900px"></div><div role=button aria-label=Tall style="height:1800px;width:50px;background:#f00"></div>`))
			a.allRed(a.screenshot(target("button", "Tall")), 50, 1800)
		},
		"a picture says what a pane cuts off": func(a *agent) {
			a.open(a.page(`<body style="margin:0"><main style="height:100vh;overflow:auto"><div role=button aria-label=Tall style="height:1800px;width:50px;background:#f00">`))
			a.do("resize_page", args{"width": 500, "height": 600})
			r := a.try("take_screenshot", target("button", "Tall"))
			a.allRed(a.picture(r), 50, 600)
			a.contains(r.text, "It is cut: it shows 600 px of a height of 1800")
			a.contains(a.do("take_screenshot", args{"fullPage": true}), "It is cut: it shows 600 px of a height of 1800")
			a.do("resize_page", args{"width": 500, "height": 1800})
			a.lacks(a.do("take_screenshot", args{"fullPage": true}), "cut")
		},
	})
}
