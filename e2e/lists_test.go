package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// recycler draws twelve of its 1,000 rows, in the same twelve elements.
const recycler = `<title>Orders</title><p>Deleted: <output id=gone></output>
	<div id=pane style="height:300px;overflow:auto"><div id=rows style="height:30000px;position:relative"></div></div>
	<script>
	const pool = Array.from({length: 12}, () => rows.appendChild(document.createElement("div")));
	for (const row of pool) {
		row.style = "position:absolute;height:30px";
		row.appendChild(document.createElement("button")).onclick = (e) => gone.append(e.target.textContent);
	}
	pane.onscroll = () => {
		const first = Math.min(988, Math.floor(pane.scrollTop / 30));
		for (let i = first; i < first + 12; i++) {
			pool[i % 12].style.top = i * 30 + "px";
			pool[i % 12].firstChild.textContent = "Delete order " + (i + 1);
		}
	};
	pane.onscroll();
	</script>`

// shifting keeps its elements in their places, and writes the items that are left into them.
const shifting = `<ol id=list></ol><script>
	let names = ["Ada", "Bob", "Cy", "Di"];
	function draw() {
		while (list.children.length < names.length) list.insertAdjacentHTML("beforeend", "<li><i></i> <b></b> <button>Remove</button>");
		while (list.children.length > names.length) list.lastChild.remove();
		names.forEach((name, i) => {
			const [place, who, button] = list.children[i].children;
			[place.textContent, who.textContent, button.onclick] = ["No. " + (i + 1), name, () => { names.splice(i, 1); draw() }];
		});
	}
	draw();
	</script>`

func TestAUIDNeverComesToMeanAnotherItem(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"after a scroll": func(a *agent) {
			for _, amount := range []int{600, 90} {
				a.open(a.page(recycler))
				third := a.uid(`button "Delete order 3"`)
				a.do("scroll", args{"target": args{"selector": "#pane"}, "amount": amount})
				now := a.match(`another item of its list: "(Delete order \d+)"`, a.fails("STALE_ELEMENT", "click", args{"uid": third}))
				a.equal(a.eval("gone.textContent"), "")
				a.click(`button "` + now + `"`)
				a.equal(a.eval("gone.textContent"), now)
			}
		},
		"that no reply has told of": func(a *agent) {
			a.open(a.page(recycler))
			third := a.uid(`button "Delete order 3"`)
			a.eval("pane.scrollTop = 900, await new Promise(requestAnimationFrame), 0")
			for _, action := range []string{"click", "hover"} {
				a.fails("STALE_ELEMENT", action, args{"uid": third})
			}
			a.equal(a.eval("gone.textContent"), "")
		},
		"after a removal": func(a *agent) {
			a.open(a.page(shifting))
			uids := regexp.MustCompile(`\[(e\d+)\] button`).FindAllStringSubmatch(a.do("take_snapshot", nil), -1)
			a.contains(a.steps("click", args{"uid": uids[1][1]}, "click", args{"uid": uids[2][1]}).text, "STALE_ELEMENT", "Di")
			a.do("click", args{"uid": uids[0][1]})
			a.equal(a.eval("names"), `["Cy","Di"]`)
		},
		"where only a time or a picture tells": func(a *agent) {
			for _, shown := range []string{`${hour}:00`, `<i>${i + 1}</i> <i>${hour}:00</i>`, `<i>${i + 1}</i> <img src="data:,${hour}">`} {
				a.open(a.page(`<button onclick="draw(13)">Later</button><ul id=list>%s</ul><script>booked = 0;
					draw = (first) => [...list.children].forEach((item, i) => {
						const hour = first + i;
						item.firstChild.innerHTML = `+"`%s`"+`;
						item.lastChild.onclick = () => booked = hour;
					});
					draw(9)</script>`, strings.Repeat("<li><span></span><button>Book</button></li>", 3), shown))
				book, later := args{"uid": a.uid(`button "Book"`)}, args{"uid": a.uid(`button "Later"`)}
				a.contains(a.steps("click", later, "click", book).text, "STALE_ELEMENT")
				a.equal(a.eval("booked"), "0")
				a.click(`button "Book"`)
				a.equal(a.eval("booked"), "13")
			}
		},
		"in TanStack Virtual": func(a *agent) {
			a.openWidgets("windowed")
			delete3 := a.match(`"Invoice 3 open"\n *\[(e\d+)\] button "Delete"`, a.do("take_snapshot", nil))
			a.do("scroll", args{"target": args{"selector": "#Invoice"}, "amount": 600})
			a.contains(a.fails("STALE_ELEMENT", "click", args{"uid": delete3}), `"Invoice 2`)
			a.do("click", args{"uid": a.match(`\[(e\d+)\] button "Delete"`, a.do("take_snapshot", args{"find": "Invoice 25"}))})
			a.equal(a.held("Invoice"), `["Invoice 25"]`)
		},
		"and a counter keeps its own": func(a *agent) {
			a.open(a.page(`<ul>` + strings.Repeat(`<li><button onclick="this.textContent = 'Likes: ' + (this.n = (this.n ?? 0) + 1)">Likes: 0</button>`, 3) + `</ul>
				<div><span id=n>Count 0</span><button onclick="n.textContent += '!'">Add</button></div><div><span>Total 9</span><button>Pay</button></div>
				<table><tr><td>Job A<td id=x>1 s<td><button>Stop</button><tr><td>Job B<td id=y>2 s<td><button>Stop</button></table>`))
			like, add, stop := args{"uid": a.uid(`button "Likes: 0"`)}, args{"uid": a.uid(`button "Add"`)}, args{"uid": a.uid(`button "Stop"`)}
			a.eval("x.textContent = '2 s', y.textContent = '3 s'")
			a.equal(a.steps("click", like, "click", add, "click", like, "click", add, "click", stop).code(), "")
			a.contains(a.do("take_snapshot", nil), `"Likes: 2"`, `"Count 0!!"`)
		},
	})
}

func TestSlowListsAreReadWhole(t *testing.T) {
	rowsOf := func(a *agent, arguments args) (said string, rows [][]string) {
		a.Helper()
		arguments["filePath"], arguments["overwrite"] = "rows.csv", true
		said = a.do("read_table", arguments)
		rows, err := csv.NewReader(strings.NewReader(a.read(filepath.Join(a.project, "rows.csv")))).ReadAll()
		a.must(err)
		return said, rows
	}
	inOneBrowser(newShared(t), map[string]func(*agent){
		"a pane says that it has more": func(a *agent) {
			a.open(a.page(recycler))
			pane := a.match(`\[(e\d+)\] generic showing 12 of about 1000 rows`, a.do("take_snapshot", args{"filter": "interactive"}))
			a.contains(a.do("take_snapshot", args{"find": "order 500"}), "Nothing", pane+" draws only 12 of its rows")
			a.contains(a.do("read_page", nil), pane+" draws only 12")
			a.do("scroll", args{"uid": pane, "amount": 450})
			said, rows := rowsOf(a, args{"uid": pane})
			a.contains(said, "Read 1000 of 1000 rows.")
			for i, row := range rows {
				a.equal(row[0], fmt.Sprint("Delete order ", i+1))
			}
			a.equal(a.eval("pane.scrollTop"), "450")
			a.contains(a.do("read_table", args{"uid": pane, "maxRows": 2}), "Read the first 2 of about 1000 rows.\n<page>\nDelete order 1\nDelete order 2\n</page>")
		},
		"one that draws all says nothing": func(a *agent) {
			a.open(a.page(`<ul style="height:200px;overflow:auto">` + strings.Repeat("<li>Item", 100) + `</ul><div style="height:5000px"></div>`))
			a.lacks(a.do("take_snapshot", nil), "showing")
			a.open(a.page(`<form style="height:300px;overflow:auto"><div>Edit</div>` + strings.Repeat(`<div style="height:40px"><input></div>`, 9) +
				strings.Repeat("<div><textarea rows=12></textarea></div>", 3)))
			a.lacks(a.do("take_snapshot", nil), "showing")
			a.open(a.page(`<style>ul::after { content: ""; display: block; height: 180px }</style><ul style="height:200px;overflow:auto">` + strings.Repeat("<li>Hour", 24)))
			a.lacks(a.do("take_snapshot", nil), "showing")
			a.open(a.page(`<div style="height:300px;overflow:auto"><ul style="padding-bottom:80px">` + strings.Repeat("<li>Item", 30)))
			a.lacks(a.do("take_snapshot", nil), "showing")
			a.open(a.page(`<form><p style="height:600px">Name<p>Address</form>` + strings.Repeat("<p>Item", 300)))
			a.lacks(a.do("take_snapshot", nil), "showing")
		},
		"TanStack Virtual": func(a *agent) {
			a.openWidgets("windowed")
			for name, count := range map[string]int{"Order": 1000, "Invoice": 1000, "Note": 1000, "Page": 30} {
				said, rows := rowsOf(a, args{"target": args{"selector": "#" + name}})
				a.contains(said, fmt.Sprintf("Read %d of %[1]d rows.", count))
				for i, row := range rows {
					a.equal(row[0]+row[1], fmt.Sprint(name, " ", i+1, []string{"open", "paid"}[i%2]))
				}
			}
			a.openWidgets("windowed?rows=300000")
			a.contains(a.fails("INPUT_TOO_LARGE", "read_table", args{"target": args{"selector": "#Order"}}), "at most 200000")
		},
		"AG Grid": func(a *agent) {
			a.openWidgets("grid")
			a.do("wait_for", args{"text": "Item 20", "timeout": patience.Milliseconds()})
			said, rows := rowsOf(a, args{"target": args{"role": "grid"}, "maxRows": 300})
			a.contains(said, "Read the first 300 of 10000 rows.")
			a.contains(strings.Join(rows[0], ","), "Item,Price,Size")
			for i, row := range rows[1:] {
				a.contains(strings.Join(row, ","), fmt.Sprintf("Item %d,%d,", i+1, 10000-i))
			}
		},
		"columns that are not drawn, and headers apart": func(a *agent) {
			a.openWidgets("tables")
			a.do("wait_for", args{"target": args{"role": "gridcell", "name": "1c1", "exact": true}, "timeout": patience.Milliseconds()})
			var want [][]string
			a.must(json.Unmarshal([]byte(a.held("rows")), &want))
			_, rows := rowsOf(a, args{"target": args{"selector": "#wide"}})
			a.equal(fmt.Sprint(rows), fmt.Sprint(want))
			for i := range want {
				want[i] = want[i][:3]
			}
			_, rows = rowsOf(a, args{"target": args{"selector": "#split table"}})
			a.equal(fmt.Sprint(rows), fmt.Sprint(want))
		},
		"rows that come from a server at the end": func(a *agent) {
			slow := a.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(400 * time.Millisecond) })
			const scrolled, seen = `list.onscroll = () => list.scrollTop + 220 > list.scrollHeight && ask()`,
				`new IntersectionObserver((all) => all.at(-1).isIntersecting && ask()).observe(end)`
			for _, c := range []struct{ list, asks string }{
				{`<ul id=list style="height:200px;overflow:auto"><li id=end hidden></ul>`, scrolled},
				{`<ul id=list style="height:200px;overflow:auto"><li id=end>Loading…</ul>`, scrolled},
				{`<ul id=list style="height:200px;overflow:auto"><div id=end><p>Loading…</div><li class=end>Back to the top</ul>`, seen},
				{`<ul id=list style="line-height:40px"><li id=end>Loading…</ul><footer style="height:150vh">The end</footer>`, seen},
				{`<ul id=list style="height:200px;overflow:auto;padding-bottom:60px"><li id=end hidden></ul>`, `list.onscroll = () => list.scrollTop + 280 > list.scrollHeight && ask()`},
				{`<h1 style="height:150vh">Far down</h1><ul id=list style="height:200px;overflow:auto"><li id=end>Loading…</ul>`, seen},
				{`<style>html, body { height: 100%; overflow-x: hidden }</style><ul id=list style="line-height:40px"><li id=end>Loading…</ul>`, seen},
			} {
				a.open(a.page(`%s<script>let busy, n = 0;
					function more() {
						for (let i = 0; i < 30; i++) end.insertAdjacentHTML("beforebegin", "<li>Item " + n++);
						if (busy = n == 90) for (const row of list.querySelectorAll("#end, .end")) row.remove();
					}
					const ask = () => busy ||= fetch(%q).then(more);
					more(); %s</script>`, c.list, slow, c.asks))
				said, rows := rowsOf(a, target("list", ""))
				a.contains(said, "Read 90 of 90 rows.")
				for i, row := range rows {
					a.equal(row[0], fmt.Sprint("Item ", i))
				}
			}
			a.openWidgets("feeds?feed=" + slow)
			a.do("wait_for", args{"text": "Lot 1", "timeout": patience.Milliseconds()})
			for name, want := range map[string]int{"Post": 90, "Poster": 30, "Entry": 90, "Lot": 90} {
				_, rows := rowsOf(a, args{"target": args{"selector": "#" + name}})
				rows = slices.DeleteFunc(rows, func(row []string) bool { return row[0] == "Name" })
				a.equal(len(rows), want)
				for i, row := range rows {
					a.equal(row[0], fmt.Sprint(name, " ", i+1))
				}
			}
		},
		"rows that come after a timer, or by a WebSocket": func(a *agent) {
			a.openWidgets("scrolled")
			said, rows := rowsOf(a, args{"target": args{"selector": "#Story"}})
			a.contains(said, "Read 60 of 60 rows. No more came in 2 s at its end.")
			a.equal(rows[59][0], "Story 60")
			said, _ = rowsOf(a, args{"target": args{"selector": "#Post"}})
			a.contains(said, "Read 60 of 60 rows.")

			feed := a.handle(func(w http.ResponseWriter, r *http.Request) {
				ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
				for err == nil {
					if _, _, err = ws.Read(r.Context()); err == nil {
						time.Sleep(600 * time.Millisecond)
						err = ws.Write(r.Context(), websocket.MessageText, []byte("more"))
					}
				}
			})
			for _, ask := range []string{`clearTimeout(timer), timer = setTimeout(more, 500)`, `busy = true, socket.send("more")`} {
				a.open(a.page(`<ul id=list style="height:200px;overflow:auto"></ul><script>let busy, timer, n = 0;
					function more() { for (let i = 0; i < 30; i++) list.insertAdjacentHTML("beforeend", "<li>Item " + n++); busy = n == 90 }
					socket = Object.assign(new WebSocket(%q), {onmessage: more});
					list.onscroll = () => busy || list.scrollTop + 220 < list.scrollHeight || (%s);
					more()</script>`, feed, ask))
				a.do("wait_for", args{"function": "socket.readyState == 1"})
				said, _ = rowsOf(a, target("list", ""))
				a.contains(said, "Read 90 of 90 rows.")
			}
		},
		"rows that show only when they are scrolled to": func(a *agent) {
			a.openWidgets("scrolled")
			_, rows := rowsOf(a, args{"target": args{"selector": "#Card"}})
			a.equal(fmt.Sprint(len(rows), rows[0], rows[39]), "40 [Card 1 $1] [Card 40 $40]")
			a.equal(a.eval("scrollY"), "0")

			a.open(a.page(`<ul id=list style="margin-top:150vh">%s</ul><script>
				const observer = new IntersectionObserver((all) => all.forEach((seen) => seen.isIntersecting && (seen.target.style = "")));
				for (const row of list.children) observer.observe(row)</script>`, strings.Repeat(`<li style="visibility:hidden"><p>Item</p>`, 60)))
			a.equal(a.do("read_table", args{"target": args{"selector": "#list"}}), "Read 60 of 60 rows.\n<page>\n"+strings.Repeat("Item\n", 60)+"</page>")
		},
		"a table that is drawn anew, element and all": func(a *agent) {
			for step, want := range map[int]string{0: "Read 30 of 30 rows.", 30: "Read 90 of 90 rows."} {
				a.open(a.page(`<main id=box></main><script>let count = 30;
					const draw = () => box.innerHTML = "<table cellpadding=20>" + Array.from({length: count}, (_, i) => "<tr><td>Item " + i).join("");
					onscroll = () => { if (scrollY + innerHeight + 20 > document.body.scrollHeight) count = Math.min(90, count + %d), draw() };
					draw()</script>`, step))
				said, rows := rowsOf(a, target("table", ""))
				a.contains(said, want)
				for i, row := range rows {
					a.equal(row[0], fmt.Sprint("Item ", i))
				}
			}
		},
		"a table's cells stay text, in their columns": func(a *agent) {
			a.open(a.page(`<table><tr><th>Who<th colspan=2>What<tr><td rowspan=2>=1+1<td>-5<td>a, "b"<tr><td><input value=@x><td><input type=password value=Qzx7>
				<tr hidden><td>no<tr><td>-2+cmd|' /C calc'!A0<td><span style="display:none">no</span><span style="-webkit-text-security:disc">Qzx7</span>é</table>`))
			a.equal(a.do("read_table", target("table", "")),
				"Read 3 of 3 rows.\n<page>\nWho,What,\n'=1+1,-5,\"a, \"\"b\"\"\"\n'=1+1,'@x,•••\n'-2+cmd|' /C calc'!A0,é,\n</page>")
			a.open(a.page(`<button>Go</button>`))
			a.contains(a.fails("ACTION_FAILED", "read_table", target("button", "Go")), "is no table")
		},
		"and mean what they show": func(a *agent) {
			for list, want := range map[string]string{
				`<table id=it><tr><td>10<sup>3</sup><td><s>$20</s> $15<td><span style="text-decoration:line-through"><s>Milk </s></span>now<td><sup>$</sup>19<sup>.99</sup></table>`: "10^3,~~$20~~ $15,~~Milk~~ now,$19.99",
				`<table id=it aria-rowcount=2><tr><th>Who<tr><td>Ada</table>`:                                                                          "Who\nAda",
				`<dl id=it><dt>Name<dd>Ada<dt>Roles<dd>Admin<dd>Owner</dl>`:                                                                            "Name,Ada,\nRoles,Admin,Owner",
				`<div id=it><a href=#>A</a><a href=#>B</a><span>C</span><a href=#>D</a><a href=#>E</a></div>`:                                          "A\nB\nC\nD\nE",
				`<div id=it><dl><div><dt>Name<dd>Ada</div><div><dt>Roles<dd>Admin<dd>Owner</div></dl></div>`:                                           "Name,Ada,\nRoles,Admin,Owner",
				`<div id=it><div><img alt=Banner></div><div><input></div><div><ul><li>a<li>b<li>c</ul></div></div>`:                                    "a\nb\nc",
				`<dl id=it><dt>Name<dd><input value=Ada><dt>Mail<dd><dd><img alt=Unknown></dl>`:                                                        "Name,Ada,\nMail,,Unknown",
				`<div id=it><p>A month</p><h3>Free</h3><p>$0</p><h3>Pro</h3><p>$20</p></div>`:                                                          "A month\nFree\n$0\nPro\n$20",
				`<div id=it><h3>Mon</h3><div><b>Tea</b><b>2</b></div><h3>Tue</h3><p>Shut</p></div>`:                                                    "Mon,Tea,2\nTue,Shut,",
				`<div id=it><span>1</span><a href=#>2</a><a href=#>3</a></div>`:                                                                        "1\n2\n3",
				`<div id=it><h2>Week</h2><h3>Mon</h3><p>Plan</p><h3>Tue</h3><p>Build</p><i>Test</i><h3>Wed</h3><p>Ship</p><button>More</button></div>`: "Mon,Plan,\nTue,Build,Test\nWed,Ship,",
				`<div id=it><h3>A</h3><div>Ada</div><div>Al</div><h3>B</h3><div>Bo</div><div>Bea</div></div>`:                                          "A\nAda\nAl\nB\nBo\nBea",
				`<div id=it><h3>Files</h3><article>a</article><div>b</div><aside>c</aside><div>d</div><footer>Page 1</footer></div>`:                   "a\nb\nc\nd",
			} {
				a.open(a.page(list))
				said := a.do("read_table", args{"target": args{"selector": "#it"}})
				a.contains(said, "rows.\n<page>\n"+want+"\n</page>")
			}
		},
		"past blank rows, and rows that are far apart": func(a *agent) {
			for blank, want := range map[string]string{"i >= 500 && i < 503": "Read 997 rows. Passed over 1 gap", "i % 4 < 3": "Read 250 of 250 rows."} {
				a.open(a.page("%s", strings.Replace(recycler, `"Delete order "`, blank+` ? "" : "Delete order "`, 1)))
				said, rows := rowsOf(a, args{"target": args{"selector": "#pane"}})
				a.contains(said, want)
				a.equal(rows[len(rows)-1][0], "Delete order 1000")
			}
		},
		"a table that changes all the time is read at one moment": func(a *agent) {
			a.open(a.page(`<table id=ranks style="line-height:40px"></table><script>let turn = 0;
				function draw() { turn++; ranks.innerHTML = Array.from({length: 60}, (_, i) => "<tr><td>" + (i + turn) + "<td>" + turn).join("") }
				draw(); setInterval(draw, 50)</script>`))
			said, rows := rowsOf(a, target("table", ""))
			a.contains(said, "Read 60 of 60 rows.")
			for _, row := range rows {
				a.equal(row[1], rows[0][1])
			}
			a.open(a.page(`<ul id=news style="line-height:40px"></ul><script>let n = 0;
				const add = () => { news.insertAdjacentHTML("afterbegin", "<li>Item " + n++); news.children[60]?.remove() };
				while (n < 60) add(); setInterval(add, 50)</script>`))
			said, _ = rowsOf(a, target("list", ""))
			a.contains(said, "Read 60 of 60 rows.")
		},
		"placeholders that are filled in": func(a *agent) {
			slow := a.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(400 * time.Millisecond) })
			for _, fill := range []string{`row.outerHTML = "<li>Item " + n++`, `row.textContent = "Item " + n++`} {
				a.open(a.page(`<div style="height:100px;overflow:auto"><ul id=list></ul><p id=end>The end</div><script>let busy, n = 0;
					const add = () => Array.from({length: 10}, () => list.appendChild(Object.assign(document.createElement("li"), {textContent: "Loading…"})));
					const fill = (rows) => { for (const row of rows) %s; busy = n == 30 };
					fill(add());
					new IntersectionObserver((all) => { if (!busy && all.at(-1).isIntersecting) { const rows = add(); busy = fetch(%q).then(() => fill(rows)) } }).observe(end)</script>`, fill, slow))
				said, rows := rowsOf(a, target("list", ""))
				a.contains(said, "Read 30 of 30 rows.")
				for i, row := range rows {
					a.equal(row[0], fmt.Sprint("Item ", i))
				}
			}
		},
		"a small pane with margins is no window": func(a *agent) {
			for list, want := range map[string]string{
				`<dl>` + strings.Repeat("<dt>Term<dd>Text", 8) + `</dl>`:                                                         "Read 8 of 8 rows.",
				`<table>` + strings.Repeat("<tr><td>Item", 10) + `<tfoot style="position:sticky;bottom:0"><tr><td>Total</table>`: "Read 11 of 11 rows.",
			} {
				a.open(a.page(`<div id=pane style="height:200px;overflow:auto;padding:40px">%s</div>`, list))
				a.contains(a.do("read_table", args{"target": args{"selector": "#pane"}}), want)
				a.lacks(a.do("take_snapshot", nil), "showing")
			}
		},
		"a window that is short, or has headings": func(a *agent) {
			for _, count := range []int{13, 100} {
				a.open(a.page(`<div id=pane style="height:300px;overflow:auto"><div id=rows style="height:%[1]d0px;position:relative"></div></div><script>
					pane.onscroll = () => rows.replaceChildren(...Array.from({length: 11}, (_, i) => i + Math.floor(pane.scrollTop / 30)).filter((i) => i < %[2]d).map((i) =>
						Object.assign(document.createElement(i %% 10 ? "div" : "h3"), {textContent: "Row " + i, style: "position:absolute;margin:0;height:30px;top:" + i * 30 + "px"})));
					pane.onscroll()</script>`, 3*count, count))
				a.contains(a.do("take_snapshot", nil), fmt.Sprintf("showing 11 of about %d rows", count))
				_, rows := rowsOf(a, args{"target": args{"selector": "#pane"}})
				a.equal(len(rows), count)
			}
		},
		"a window with a footer": func(a *agent) {
			a.openWidgets("scrolled")
			a.do("wait_for", args{"text": "Line 2"})
			a.do("fill", args{"target": args{"selector": "#note0"}, "value": "Draft"})
			a.contains(a.do("take_snapshot", args{"find": "Line 400"}), "draws only")
			a.equal(a.eval("note0.value"), "Draft")
			_, rows := rowsOf(a, args{"target": args{"selector": "#Line"}})
			a.equal(fmt.Sprint(len(rows), rows[len(rows)-1]), "500 [Line 500]")
			a.lacks(fmt.Sprint(rows), "Hint")
		},
		"a window on the page itself, far down": func(a *agent) {
			for _, above := range []int{200, 1200} {
				a.openWidgets(fmt.Sprint("below?above=", above))
				said, _ := rowsOf(a, args{"target": args{"selector": "#Line"}})
				a.contains(said, "Read 50 of 50 rows.")
			}
		},
		"only a scroll tells a short window's spacer from a filler": func(a *agent) {
			for step, want := range map[int]int{1: 15, 0: 11} {
				a.open(a.page(`<div id=pane style="height:300px;overflow:auto"><table id=rows cellspacing=0></table></div><script>
					const spacer = (count) => '<tr style="height:' + count * 30 + 'px"></tr>';
					pane.onscroll = () => {
						const first = %d * Math.min(4, Math.floor(pane.scrollTop / 30));
						rows.innerHTML = spacer(first) + Array.from({length: 11}, (_, i) => "<tr height=30><td>Row " + (first + i)).join("") + spacer(4 - first);
					};
					pane.onscroll()</script>`, step))
				a.lacks(a.do("take_snapshot", nil), "showing")
				said, _ := rowsOf(a, target("table", ""))
				a.contains(said, fmt.Sprintf("Read %d of %[1]d rows.", want))
			}
		},
		"rows that are all alike for a while": func(a *agent) {
			a.open(a.page("%s", strings.Replace(recycler, `"Delete order "`, `i >= 100 && i < 125 ? "Again" : "Delete order "`, 1)))
			said, rows := rowsOf(a, args{"target": args{"selector": "#pane"}})
			a.contains(said, "Read 1000 of 1000 rows.")
			a.equal(rows[124][0]+", "+rows[125][0], "Again, Delete order 126")
		},
		"a bare scroll moves the only pane": func(a *agent) {
			a.open(a.page(`<nav id=side style="width:200px;height:300px;overflow:auto">` + strings.Repeat("<p>Link", 100) + `</nav><main>Text</main>`))
			a.contains(a.do("scroll", args{"amount": 100}), "Scrolled to y=100")
			a.equal(a.eval("side.scrollTop"), "100")
		},
		"a new order is told": func(a *agent) {
			a.open(a.page(`<ul id=list><li>Apple<li>Banana<li>Cherry<li>Date</ul><button onclick="list.prepend(list.children[2])">Up</button>`))
			a.contains(a.click(`button "Up"`), `~ now in this order: "Cherry","Apple","Banana"`)
			for _, reverse := range []string{
				`names.forEach((name, i) => list.children[i].textContent = name)`,
				`list.innerHTML = names.map((name) => '<li>' + name).join('')`,
			} {
				a.open(a.page(`<ul id=list><li>Apple<li>Banana<li>Cherry</ul><button onclick="%s">Sort</button><script>names = ["Cherry", "Banana", "Apple"]</script>`, reverse))
				a.contains(a.click(`button "Sort"`), `~ now in this order: "Cherry","Banana","Apple"`)
			}
			a.open(a.page(shifting))
			a.lacks(a.click(`button "Remove"`), "order") // the rest only move up
		},
	})
}
