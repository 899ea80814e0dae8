package e2e

import (
	"fmt"
	"image"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const someWidgets = `<title>Widgets</title><nav aria-label=Main><ul><li><a href=/a>Home</a><li><a href=/b><img alt=Logo src=/favicon.ico></a></ul></nav>
<main><h1>Shop</h1><div><div><p>Some <b>bold</b>, <code>code</code> and <a href=/c>a link</a>.</p></div></div>
<label>Name <input value=Ada required></label><label>Secret <input type=password value=hunter2></label>
<label><input type=checkbox checked> Gift</label><select aria-label=Size><option>S<option selected>L</select>
<details><summary>More</summary>Hidden</details><div onclick="1">Card</div><button disabled>Pay</button>
<ul><li>Milk <button>Remove</button><li>Plain</ul>
<table><tr><th>Item<th>Price<th><tr><td>Tea<td>3<td><button>Add</button><tr><td>Jam<td>4<td></table></main>`

var uids = regexp.MustCompile(`\[e\d+\] `)

func TestSnapshotsAreLeanAndCanBeNarrowed(t *testing.T) {
	w := newWorld(t)
	a, url := w.agent(), w.page(someWidgets)
	a.open(url)
	snapshot := func(arguments args) string {
		return strings.TrimPrefix(uids.ReplaceAllString(a.do("take_snapshot", arguments), ""), `page "Widgets" `+url)
	}
	w.equal(snapshot(nil), `
 navigation "Main"
  link "Home"
  link "Logo"
 main
  heading "Shop" level=1
  "Some bold, code and"
  link "a link"
  "."
  textbox "Name" value="Ada" required
  textbox "Secret" value="•••"
  checkbox "Gift" checked
  combobox "Size" value="L" options="S","L"
  button "More" collapsed
  generic "Card" clickable
  button "Pay" disabled
  listitem "Milk"
   button "Remove"
  "Plain"
  table
   row "Item | Price |"
   row "Tea | 3 |"
    button "Add"
   row "Jam | 4 |"`)
	interactive := snapshot(args{"filter": "interactive"})
	w.contains(interactive, "\n link \"Home\"", `generic "Card" clickable`, "row \"Tea | 3 |\"\n  button \"Add\"")
	w.lacks(interactive, "bold", "Jam", "Plain")
	w.equal(snapshot(args{"find": "TEA"}), "\n table\n  row \"Item | Price |\"\n  row \"Tea | 3 |\"\n   button \"Add\"")
	w.contains(snapshot(args{"find": "coffee"}), "Nothing on the page")
	w.equal(snapshot(args{"root": a.uid("navigation")}), "navigation \"Main\"\n link \"Home\"\n link \"Logo\"")
	verbose := snapshot(args{"verbose": true})
	w.contains(verbose, w.url+"/c", "paragraph")
	w.lacks(verbose, "hunter2")

	gift := a.uid("checkbox")
	w.equal(snapshot(args{"diff": true}), "No change since the last snapshot.")
	w.contains(a.do("click", args{"uid": gift}), `~ [`+gift+`] checkbox "Gift" focused`)
	a.eval("document.querySelector('h1').outerHTML = '<h2>Sale</h2>'")
	w.equal(snapshot(args{"diff": true}), "+ heading \"Sale\" level=2\n~ checkbox \"Gift\" focused\n- heading \"Shop\" level=1")

	a.eval("document.querySelector('main').hidden = true")
	w.lacks(snapshot(nil), "Gift")
	a.eval("document.querySelector('main').hidden = false")
	w.equal(a.uid("checkbox"), gift)
}

func TestEveryReplyFitsItsBudgetAndLosesNothing(t *testing.T) {
	w := newWorld(t, "MAX_OUTPUT=1000")
	a := w.agent()
	fitting := func(r reply) string {
		t.Helper()
		if len(r.text) > 1000 || strings.ContainsRune(r.text, '\uFFFD') {
			t.Errorf("got %d bytes:\n%s", len(r.text), r.text)
		}
		return r.text
	}
	long := strings.Repeat("語", 1500)
	api := w.serve("text/plain; charset=utf-8", long)
	a.open(w.page(strings.Repeat("<p>A paragraph.", 150) + "<p>" + long + "<p>The end."))

	cursor := regexp.MustCompile(`\n\[Cut, .*"cursor":"(.*)"}\]$`)
	for _, action := range []string{"take_snapshot", "read_page"} {
		whole := fitting(a.try(action, nil))
		a.eval("document.body.hidden = true") // the rest does not come from the page
		for match := cursor.FindStringSubmatch(whole); match != nil && len(whole) < 20000; match = cursor.FindStringSubmatch(whole) {
			whole = strings.TrimSuffix(whole, match[0]) + fitting(a.try(action, args{"cursor": match[1]}))
		}
		w.equal(fmt.Sprint(strings.Count(whole, "語"), strings.Count(whole, "A paragraph."), strings.Count(whole, "The end.")), "1500 150 1")
		a.eval("document.body.hidden = false")
	}
	a.fails("INVALID_ARGUMENTS", "read_page", args{"cursor": "c99999.1"})

	saved := func(r reply) string { return w.read(w.match(`all of it is in (.*)\]`, fitting(r))) }
	w.contains(saved(a.try("evaluate_script", args{"function": "async () => (await fetch('" + api + "')).text()"})), long)
	id := w.match(`reqid=(\d+) GET `+api, a.do("list_network_requests", nil))
	w.contains(saved(a.try("get_network_request", args{"reqid": id})), long)
	w.contains(fitting(a.steps("take_snapshot", "read_page", "list_pages", "click", args{"uid": "e99999"})), "STALE_ELEMENT", "1. [e", "2. <page>", "3. t1 ")
	fitting(a.steps(slices.Repeat([]any{"read_page"}, 20)...))
}

func TestLargeImagesAreScaledAndKeptInFull(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<meta http-equiv=Content-Security-Policy content="img-src 'none'"><body style="margin:0;height:8000px;background:#fff">`))
	r := a.try("take_screenshot", args{"fullPage": true})
	w.equal(w.picture(r).Bounds().Dy(), 2000)
	full, _, err := image.DecodeConfig(strings.NewReader(w.read(w.match(`Saved to (.*)`, r.text))))
	w.must(err)
	w.equal(full.Height, 8000)
	w.equal(a.try("take_screenshot", args{"format": "webp"}).images[0].MIMEType, "image/webp")
}

func TestDownloadsGoToTheirOwnSession(t *testing.T) {
	w := newWorld(t)
	w.personal()
	agents := []*agent{w.agent(), w.agent(), w.agent()}
	agents[0].open(w.page(`<a href=%q download>Get</a>`, w.attachment("for 0")))
	agents[2].open(w.page(`<a href=%q target=_blank>Get</a>`, w.attachment("for 2")))
	framed := w.page(`<iframe src=%q></iframe>`, crossSite(w.page(`<a href=%q>Get</a>`, crossSite(w.attachment("for 1")))))
	agents[1].do("new_page", args{"url": framed, "isolatedContext": "guest"})
	own := w.page(`<a href=%q>Get</a>`, w.attachment("for the person"))
	w.person().open(own)
	tab := w.person().at(own)
	w.eventually("the link", func() bool { return tab.eval("", "document.links.length") == 1.0 })

	tab.eval("", "document.links[0].click()")
	together(agents, func(i int, a *agent) {
		a.do("click", target("link", "Get"))
		w.equal(w.read(a.downloaded()), fmt.Sprint("for ", i))
	})
	w.eventually("the person's file", func() bool {
		paths, _ := filepath.Glob(filepath.Join(w.env["HOME"], "Downloads", "*.csv"))
		return len(paths) == 3 && slices.ContainsFunc(paths, func(path string) bool { return w.read(path) == "for the person" })
	})
}
