package e2e

import (
	"strings"
	"testing"
)

func TestAnArticleIsReadWithoutWhatIsAroundIt(t *testing.T) {
	const declared = `<meta property="og:type" content="article"><title>On tides</title>`
	prose := strings.Repeat("<p>"+strings.Repeat("The moon pulls the sea into two bulges, and the earth turns beneath them. ", 5), 6)
	around := `<div class=related><h3>Most read</h3><ul>` + strings.Repeat(`<li><a href=/other>Ten ways to fold a shirt</a>`, 8) + `</ul></div>
		<div id=comments><h3>Comments</h3><p>First!</div>`
	inOneBrowser(newShared(t), map[string]func(*agent){
		"and the rest is one argument away": func(a *agent) {
			a.open(a.page(declared + `<nav><a href=/>Home</a></nav><h1>On tides</h1><div class=story>` + prose + `</div>` + around))
			read := a.do("read_page", nil)
			a.contains(read, "Left out: about ", `"all":true`, "# On tides\n\nThe moon")
			a.lacks(read, "Home", "fold a shirt", "First!")
			a.contains(a.do("read_page", args{"all": true}), "Home", "fold a shirt", "First!")
			a.contains(a.do("read_page", args{"find": "first!"}), "Comments")
		},
		"with the summary under its headline": func(a *agent) {
			const summary = "Why the sea comes in twice a day, and why it comes in so much further at some places than at "
			for _, tag := range []string{"p", "h2", "div"} {
				a.open(a.page(declared + `<header><h1>On tides</h1><div><img src=data:, alt=Sea><p>A caption ` + summary + `</div><` + tag + `>` + summary + `<a href=/bays>others</a>.</` + tag + `></header>
					<div><div class=story>` + prose + `</div></div>` + around))
				a.match(`<page>\n(# On tides)\n\n(## )?`+summary+`\[others\]\(/bays\)\.\n\nThe moon`, a.do("read_page", nil))
			}
		},
		"and nothing from after its text in place of that": func(a *agent) {
			a.open(a.page(declared + `<h1>On tides</h1><div class=story><img src=data:, alt=Sea>` + prose + `</div>` + around + `<footer><p>` + strings.Repeat("All rights reserved. ", 9)))
			a.lacks(a.do("read_page", nil), "reserved")
		},
		"however much is said of other articles": func(a *agent) {
			summary := "<p>" + strings.Repeat("A shirt can be folded in more ways than most people would think. ", 3)
			for _, others := range []string{
				`<aside class=sidebar>` + strings.Repeat(summary, 9) + `</aside>`,
				`<ul class=related>` + strings.Repeat(`<li><h3><a href=/other>Ten ways to fold a shirt in a hurry</a></h3>`+summary, 9) + `</ul>`,
			} {
				a.open(a.page(declared + `<main><article><h1>On tides</h1>` + prose + `</article>` + others))
				read := a.do("read_page", nil)
				a.equal(strings.Count(read, "The moon"), 30)
				a.lacks(read, "shirt")
			}
		},
		"but not of a main part that has little else": func(a *agent) {
			for _, little := range []string{
				`<aside class=warning>Never swim at the ebb.</aside>`, `<nav class=pagination><a href=/next>Never mind, next</a></nav>`, `<div class=comment>Never seen it.</div>`,
			} {
				a.open(a.page(declared + `<main><article><h1>On tides</h1>` + prose + little + `</article></main>` + around))
				read := a.do("read_page", nil)
				a.contains(read, "Left out: about ", "Never")
				a.lacks(read, "shirt")
			}
		},
		"nor of a manual that lists it by name, or without a query": func(a *agent) {
			for _, entry := range []string{`<a href=#>On tides</a>`, `<a href="." id=own>This one</a><script>own.href = location.pathname</script>`} {
				a.open(a.page(declared+`<nav>`+strings.Repeat(`<a href=/chapter>Chapter</a>`, 5)+entry+`</nav><h1>On tides</h1><div class=story>`+prose+`</div>`+around) + "?highlight=moon")
				a.contains(a.do("read_page", nil), "First!")
			}
		},
		"and an application loses only its menus, where find still looks": func(a *agent) {
			a.open(a.page(`<header>Payment failed. <a href=/pay>Retry</a><ul><li><a href=/>Home</a></ul></header><nav><p><a href=/help>Help</a><div><h2>Overdue</h2><a href=/pay>Pay</a></div></nav>
				<main>Orders</main><footer><div><a href=/terms>Terms</a> | <a href=/jobs>Jobs</a></div><p>Total due: $40<p role=status>Offline</footer>
				<div role=dialog><header><a href=/12>Delete order 12?</a></header>It is for good.</div>`))
			read := a.do("read_page", nil)
			a.contains(read, "Payment failed. [Retry]", "Total due: $40", "Overdue", "Offline", "Delete order 12?")
			a.lacks(read, "Help", "Home", "Terms")
			a.contains(a.do("read_page", args{"find": "help"}), "[Help]")
		},
		"and no other page loses anything": func(a *agent) {
			result := `<div><h2><a href=/result>A result</a></h2><p>` + strings.Repeat("Some words of it, which go on for a line. ", 4) + `</div>`
			answers := func(start, title, end string) string {
				return strings.Repeat(start+`<h4><a href=/post>`+title+`</a></h4><p>`+strings.Repeat("The sun pulls at the sea as well, though by less than half as much. ", 3)+end, 9)
			}
			for _, page := range []string{
				`<div class=story>` + prose + `</div>`,
				declared + strings.Repeat(result, 10),
				declared + `<article><h1>Low water</h1><p>` + strings.Repeat("The ferry will not sail on Monday. ", 4) + `</article><div><article><h1>On tides</h1>` + prose + `</article></div>`,
				declared + `<div class=story>` + prose + `</div>` + answers("<div class=comment>", "Re: Why are there two tides in a day?", "</div>"),
				declared + `<article>` + prose + `</article>` + answers("<article class=comment>", "Re: Why are there two tides in a day?", "</article>"),
				declared + `<article>` + prose + `</article>` + answers("<div class=comment>", "Ada", "</div>"),
				declared + `<h1>Orders</h1><table><tr><th>Order<th>State` + strings.Repeat("<tr><td>Order<td>Open", 50) + `</table>`,
				declared + `<nav>` + strings.Repeat(`<a href=/chapter>Chapter</a>`, 5) + `<a href=".">This one</a></nav><div class=story>` + prose + `</div>`,
				declared + `<main>` + prose + `<section id=comments><h2>Comments</h2><p>A comment starts with a hash sign.</section></main>`,
				declared + `<div itemscope itemtype="https://schema.org/QAPage" class=story>` + prose + `</div>`,
				declared + `<div class=story>` + prose + `</div><div class=sidebar><pre>npm install tides</pre></div>`,
				declared + `<article>` + prose + `<aside><pre>npm install tides</pre></aside></article>`,
				declared + `<script type=application/ld+json>{"@type":"Product","offers":{"@type":"Offer"}}</script><p>$49<div class=story>` + prose + `</div>`,
			} {
				a.open(a.page(page + around))
				a.equal(a.do("read_page", nil), a.do("read_page", args{"all": true}))
			}
		},
	})
}
