package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestSlowIdleSessionsEndUnlessSomeoneIsWorking(t *testing.T) {
	w := newHeadless(t, "IDLE_MINUTES=0")
	w.personal()
	forever := w.routed("forever")
	forever.open(w.url + "/account")
	w.set("IDLE_MINUTES=0.1")
	busy := w.routed("busy")
	busy.open(w.url + "/account")
	hung := busy.hang()

	touched, url := busy.as("touched"), w.page(`<iframe src=%q></iframe>`, crossSite(w.page(`<textarea></textarea>`)))
	touched.open(url)
	touched.click("textbox")
	tab := w.person().at(url)
	pressKey := func() {
		tab.call("", "Input.dispatchKeyEvent", args{"type": "keyDown", "key": "a", "text": "a"})
	}
	pressKey()
	idle := busy.as("idle")
	opened := idle.start("navigate_page", args{"url": w.url + "/account"})
	w.eventually("the last session to open", func() bool { pressKey(); return len(opened) > 0 })
	w.eventually("the idle session to end", func() bool { pressKey(); return w.sessionStatus("idle").ID == "" })

	for _, id := range []string{"forever", "busy", "touched"} {
		w.equal(id+fmt.Sprint(len(w.sessionStatus(id).Pages)), id+"1")
	}
	w.equal(len(hung), 0)
	w.contains(idle.fails("PAGE_NOT_FOUND", "take_snapshot", nil), "IDLE_MINUTES", "your tabs are gone: t1")
	w.contains(idle.open(w.url+"/account"), "t2 ")
	w.eventually("the person's pause to count", func() bool { return w.sessionStatus("touched").ID == "" })
	w.cli("release", "busy")
	<-hung
}

func TestAClientThatReturnsInTimeFindsItsTabs(t *testing.T) {
	w := newHeadless(t, "LINGER_SECONDS=600")
	a := w.routed("a")
	a.open(w.page(`<title>Kept</title>`))
	browser := w.status().Browser.PID
	a.leave()
	w.eventually("the client to go", func() bool { return w.status().Broker.Clients == 0 })
	w.equal(w.routed("a").evalIn("t1", "document.title"), "Kept")
	w.equal(w.status().Browser.PID, browser)
	w.cli("stop")
}

func TestSlowAClientThatArrivesDuringShutdownIsServed(t *testing.T) {
	w := newHeadless(t)
	a := w.agent()
	a.open(w.url + "/login?user=ada")
	resume := w.suspend(w.status().Browser.PID) // so that closing it takes a while
	a.leave()
	w.eventually("the broker to stop listening", func() bool { return !w.status().Running })
	opened := w.agent().start("navigate_page", args{"url": w.url + "/account"})
	w.equal(w.count(isBrowser), 1)
	resume()
	w.contains((<-opened).text, "Signed in as ada")
}

func TestAPersonsTabsKeepAVisibleBrowser(t *testing.T) {
	w := newHeadless(t)
	w.display()
	w.personal()
	a, agents, own := w.routed("a"), w.page(`<title>Agent's</title>`), w.page(`<title>Person's</title>`)
	a.open(agents)
	browser, p := w.status().Browser.PID, w.person()
	p.open(own)

	w.contains(w.cli("stop"), "stays open", "--force")
	w.equal(w.count(isBroker), 0)
	w.equal(p.has(own) && !p.has(agents), true)
	w.contains(a.open(agents), "t2 ")
	w.equal(w.status().Browser.PID, browser)

	a.leave()
	w.eventually("only the person's tab to be left", func() bool { return len(p.tabs()) == 1 })
	w.equal(p.has(own) && w.status().Running, true)
	p.close(own)
	w.gone()

	w.agent().open(agents)
	w.person().open(own)
	w.equal(w.cli("stop", "--force"), "Stopped.\n")
	w.equal(w.count(isBrowser), 0)
}

func TestThePersonQuitsTheBrowser(t *testing.T) {
	w := newHeadless(t)
	w.display()
	a := w.agent()
	a.open(w.url + "/login?user=ada")
	w.must(syscall.Kill(w.status().Browser.PID, syscall.SIGINT))
	w.eventually("the browser to go", func() bool { return w.status().Browser == nil })
	w.contains(a.fails("BROWSER_LOST", "take_snapshot", nil), "your tabs are gone: t1")
	w.contains(a.open(w.url+"/account"), `t2 "Signed in as ada"`)
}

func TestDeletionEndsACallAndIgnoresALeavePrompt(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	a := w.routed("a")
	b := a.as("b")
	b.open(w.url + "/account")
	url := w.page(`<script>onbeforeunload = e => e.preventDefault()</script><a href=/account>Leave</a><button>Edit</button>`)
	a.open(url)
	w.contains(a.click("link"), "beforeunload")
	w.cli("release", "a")

	a.open(url)
	a.click("button")
	frozen := a.freeze()
	w.cli("release", "a")
	w.coded("CANCELLED", <-frozen)
	w.equal(len(w.person().tabs()), 1)
	w.equal(b.do("evaluate_script", args{"function": "() => document.title"}), `"Signed out"`)
}

func TestLaterClientsAreToldOnceAndCanOnlyNarrow(t *testing.T) {
	w := newHeadless(t, "MAX_PAGES=2")
	url := w.url + "/account"
	w.lacks(w.routed("a").open(url), "Another client")

	w.set("MAX_PAGES=9", "HEADLESS=false", "MAX_WORKERS=3")
	later := w.routed("a")
	w.contains(later.do("new_page", args{"url": url}), `OPENCODE_BROWSER_HEADLESS="true"`, `OPENCODE_BROWSER_MAX_WORKERS="8"`)
	w.lacks(later.fails("PAGE_LIMIT", "new_page", args{"url": url}), "Another client")

	later.do("close_page", nil)
	w.set("MAX_PAGES=1")
	w.routed("a").fails("PAGE_LIMIT", "new_page", args{"url": url})
}

func TestTheSocketComesBackWhenItsDirectoryIsCleaned(t *testing.T) {
	w := newHeadless(t)
	w.agent().open(w.url + "/login?user=ada")
	w.must(os.Remove(w.config().Paths.Socket()))
	w.contains(w.agent().open(w.url+"/account"), "Signed in as ada")
}

func TestAProfileThatRestoresItsTabsGetsNoneOfTheAgents(t *testing.T) {
	w := newHeadless(t)
	w.display()
	w.personal()
	w.flags("--restore-last-session")
	a, earlier := w.routed("a"), w.page(`<title>Earlier</title>`)
	a.open(earlier)
	w.cli("stop")
	a.open(w.url + "/account")
	w.equal(w.person().has(earlier), false)
}

func TestASignInOutlastsTheLastTab(t *testing.T) {
	w := newHeadless(t)
	a := w.routed("a")
	echo := w.page(`<script>document.title = "has " + document.cookie.split("; ").sort()</script>`)
	a.open(echo)
	a.eval(`["who=ada", "gone=1", "far=1; path=/far", "strict=1; samesite=strict", "gone=; max-age=0"].map((c) => (document.cookie = c))`)
	for range 3 {
		a.do("close_page", args{})
		w.contains(a.open(echo), `"has strict=1,who=ada"`)
	}
	a.eval(`document.cookie = "who=; max-age=0"`)
	a.do("close_page", args{})
	w.contains(w.routed("b").open(echo), `"has strict=1"`)
}

// sessionLogin serves a sign-in whose cookie has no expiry, as /account reads it.
func (w *world) sessionLogin(user string) string {
	return w.handle(func(rw http.ResponseWriter, r *http.Request) {
		http.SetCookie(rw, &http.Cookie{Name: "user", Value: user, Path: "/", HttpOnly: true})
		http.Redirect(rw, r, "/account", http.StatusSeeOther)
	})
}

// leaveAndLinger ends the only client, and waits until the broker has decided to stay and has closed the tabs.
func (a *agent) leaveAndLinger() {
	a.Helper()
	before := strings.Count(a.log(), "staying for cookies")
	a.leave()
	a.eventually("the broker to decide", func() bool {
		return strings.Count(a.log(), "staying for cookies") > before || a.count(isBroker) == 0
	})
	a.eventually("the sessions to end", func() bool { return len(a.status().Sessions) == 0 })
}

func TestASignInWithNoExpiryOutlastsItsClient(t *testing.T) {
	for name, newOne := range map[string]func(*testing.T, ...string) *world{"window": newWorld, "headless": newHeadless} {
		t.Run(name, func(t *testing.T) {
			w := newOne(t)
			w.personal()
			windows := func() string { return w.xdotool("search", "--onlyvisible", "--name", "Chromium") }
			a := w.routed("a")
			a.open(w.sessionLogin("Qzx7"))
			w.eventually("its window", func() bool { return name == "headless" || windows() != "" })
			a.leaveAndLinger()
			w.eventually("no window to be left", func() bool { return windows() == "" })

			a = w.agent() // whose tab closes before the broker looks
			w.contains(a.open(w.url+"/account"), "Signed in as Qzx7")
			a.leaveAndLinger()
			paths := w.config().Paths
			for _, path := range slices.Concat(files(paths.Home), files(paths.Data), files(paths.Runtime)) {
				if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
					w.lacks(strings.ReplaceAll(w.read(path), "Signed in as Qzx7", ""), "Qzx7") // a page's title is in the journal
				}
			}

			p := w.person()
			inside := p.browser()
			w.eventually("the last tab to close", func() bool { return len(p.tabs()) == 0 })
			w.eventually("the browser itself to have the cookie", func() bool {
				return strings.Contains(fmt.Sprint(inside.call("", "Storage.getCookies", nil)), "Qzx7")
			})
			w.kill(w.status().Broker.PID)
			a = w.agent()
			w.contains(a.open(w.url+"/account"), "Signed in as Qzx7")
			a.leaveAndLinger()
			w.equal(w.cli("stop"), "Stopped.\n")
			w.equal(w.count(isBrowser), 0)
		})
	}
}

func TestTheBrowserStaysForACookieOnlyWhileItHasOneAndOnlySoLong(t *testing.T) {
	w := newHeadless(t)
	a := w.agent()
	a.open(w.sessionLogin("ada"))
	a.leaveAndLinger()
	a = w.agent()
	a.open(w.url + "/login?user=ada") // which gives it an expiry
	a.do("new_page", args{"url": w.sessionLogin("guest"), "isolatedContext": "guest"})
	a.leave()
	w.gone()

	w.set("IDLE_MINUTES=0.1")
	a = w.agent()
	a.open(w.sessionLogin("ada"))
	a.leaveAndLinger()
	w.gone()
	w.equal(strings.Count(w.log(), "staying for cookies"), 2)
}
