package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

// together runs f for each agent at once.
func together(agents []*agent, f func(i int, a *agent)) {
	var wg sync.WaitGroup
	for i, a := range agents {
		wg.Go(func() { f(i, a) })
	}
	wg.Wait()
}

func TestClientsStartingAtOnceShareOneLogin(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	agents := make([]*agent, 8)
	for i := range agents {
		agents[i] = w.agent()
	}
	together(agents, func(_ int, a *agent) { a.contains(a.open(w.url+"/account"), `t1 "Signed out"`) })
	w.eventually("the brokers that lost the lock to exit", func() bool { return w.count(isBroker) == 1 })
	w.equal(w.count(isBrowser), 1)
	w.equal(len(w.person().tabs()), len(agents))

	agents[0].open(w.url + "/login?user=ada")
	together(agents, func(_ int, a *agent) {
		a.contains(a.do("navigate_page", args{"type": "reload"}), `t1 "Signed in as ada"`)
	})
	w.equal(len(w.status().Sessions), len(agents))
	w.lacks(w.log(), "level=WARN", "level=ERROR")
}

func TestSubagentsOnOneConnectionKeepTheirOwnPages(t *testing.T) {
	w := newWorld(t)
	url := w.page(`<textarea id=notes autofocus></textarea>`)
	parent := w.routed("parent")
	agents := []*agent{parent, parent.as("child1"), parent.as("child2"), parent.as("child3")}
	together(agents, func(i int, a *agent) {
		a.open(url)
		a.click("textbox")
		mark := string(rune('a' + i))
		for round := 1; round <= 50; round++ {
			a.do("type_text", args{"text": mark})
			a.equal(a.eval("notes.value"), strings.Repeat(mark, round))
		}
	})
}

func TestAClosedTabIsNeverReplacedByANeighbours(t *testing.T) {
	w := newWorld(t)
	w.personal()
	a := w.routed("a")
	b := a.as("b")
	mine := w.page(`<title>Mine</title><button>Go</button>`)
	a.open(mine)
	b.open(w.page(`<title>Theirs</title><button>Go</button>`))

	w.person().close(mine)
	w.eventually("the tab to close", func() bool { return len(w.sessionStatus("a").Pages) == 0 })
	a.contains(a.fails("PAGE_NOT_FOUND", "take_snapshot", nil), "t1 closed")
	a.fails("PAGE_NOT_FOUND", "evaluate_script", args{"function": "() => document.title", "page": "t1"})
	b.equal(b.eval("document.title"), "Theirs")
}

func TestIdenticalPagesAreToldApart(t *testing.T) {
	w := newShared(t)
	url := w.page(`<title>Same</title><input id=field aria-label=Field>`)
	a, b := w.agent(), w.agent()
	a.open(url)
	b.open(url)
	a.do("new_page", args{"url": url})
	b.do("fill", args{"uid": b.uid("textbox"), "value": "b1"})
	a.do("fill", args{"uid": a.uid("textbox"), "value": "a2"})
	w.equal(a.evalIn("t1", "field.value"), "")
	w.equal(a.evalIn("t2", "field.value"), "a2")
	w.equal(b.eval("field.value"), "b1")
	b.fails("PAGE_NOT_FOUND", "close_page", args{"page": "t2"})
}

func TestPopupsBelongToTheirOpener(t *testing.T) {
	w := newWorld(t)
	provider := crossSite(w.page(`<script>opener.postMessage(location.hash, '*'); close()</script>`))
	leaf := w.page(`<title>Leaf</title>`)
	middle := w.page(`<title>Middle</title><button onclick="window.open('%s')">Deeper</button>`, leaf)
	home := w.page(`<title>Home</title>
		<script>var token = new Promise(got => onmessage = e => got(e.data))</script>
		<button onclick="window.open('%s' + location.hash)">Sign in</button>
		<a href=%q target=_blank rel=noopener>Away</a>`, provider, middle)

	together([]*agent{w.agent(), w.agent()}, func(i int, a *agent) {
		secret := fmt.Sprint("#token", i)
		a.open(home + secret)
		a.hears(a.click(`button "Sign in"`), "t1 opened popup t2")
		a.equal(a.evalIn("t1", "token"), secret)

		a.hears(a.click(`link "Away"`), "t3 ", middle, "popup of t1")
		a.do("select_page", args{"page": "t3"})
		a.hears(a.click(`button "Deeper"`), "t4 ", leaf, "popup of t3")
		a.equal(a.evalIn("t4", "document.title"), "Leaf")

		a.contains(a.do("close_page", nil), "t1 is now selected")
		a.equal(strings.Count(a.do("list_pages", nil), "\n"), 1)
	})
}

// A ctrl-click's tab names no opener.
func TestCtrlClickOpensATabOfTheSameSession(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	next := w.page(`<title>Next</title>`)
	a.open(w.page(`<a href=%q id=link>Next</a>`, next))
	a.eval("link.focus()")
	a.hears(a.do("press_key", args{"key": "Control+Enter"}), next, "popup of t1")
	a.equal(a.evalIn("t2", "document.title"), "Next")
}

func TestSlowPopupStormStaysWithinTheCap(t *testing.T) {
	w := newWorld(t)
	w.flags("--disable-popup-blocking")
	w.personal()
	a := w.routed("a")
	a.open(w.page(`<button onclick="for (let i = 0; i < 50; i++) window.open('%s')">Storm</button>`, w.page(`<title>Ad</title>`)))
	replies := a.try("click", args{"uid": a.uid("button")}).text
	w.eventually("every popup to be reported", func() bool {
		closed := 0
		for line := range strings.Lines(replies) {
			var n int
			_, _ = fmt.Sscanf(line, "Closed %d popup", &n)
			closed += n
		}
		replies += "\n" + a.do("list_pages", nil)
		return closed == 46
	})
	w.equal(len(w.sessionStatus("a").Pages), 5)
	w.eventually("the others to close", func() bool { return len(w.person().tabs()) == 5+1 }) // with our page in front of them
	a.contains(a.fails("PAGE_LIMIT", "new_page", args{"url": w.url + "/account"}), "MAX_PAGES")
}

func TestBackgroundTabsAreScreenshotTogether(t *testing.T) {
	for _, mode := range []string{"headless", "headed"} {
		t.Run(mode, func(t *testing.T) {
			w := newHeadless(t)
			if mode == "headed" {
				w.display()
			}
			url := w.page(`<body style="height:100vh">`)
			first := w.routed("s0")
			agents := []*agent{first, first.as("s1"), first.as("s2"), first.as("s3")}
			together(agents, func(_ int, a *agent) { a.open(url) })
			for round := range 3 {
				started := time.Now()
				together(agents, func(i int, a *agent) {
					colour := [3]uint8{uint8(60 * i), uint8(80 * round), 200}
					a.eval(fmt.Sprintf("document.body.style.background = 'rgb(%d, %d, %d)'", colour[0], colour[1], colour[2]))
					a.equal(colourOf(a.screenshot(nil)), colour)
				})
				t.Logf("round %d took %v", round, time.Since(started))
			}
		})
	}
}
