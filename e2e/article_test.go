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
		"and no other page loses anything": func(a *agent) {
			result := `<div><h2><a href=/result>A result</a></h2><p>` + strings.Repeat("Some words of it, which go on for a line. ", 4) + `</div>`
			for _, page := range []string{
				`<div class=story>` + prose + `</div>`,
				declared + strings.Repeat(result, 10),
				declared + `<h1>Orders</h1><table><tr><th>Order<th>State` + strings.Repeat("<tr><td>Order<td>Open", 50) + `</table>`,
				declared + `<nav>` + strings.Repeat(`<a href=/chapter>Chapter</a>`, 5) + `<a href=".">This one</a></nav><div class=story>` + prose + `</div>`,
				declared + `<main>` + prose + `<section id=comments><h2>Comments</h2><p>A comment starts with a hash sign.</section></main>`,
				declared + `<div itemscope itemtype="https://schema.org/QAPage" class=story>` + prose + `</div>`,
				declared + `<div class=story>` + prose + `</div><div class=sidebar><pre>npm install tides</pre></div>`,
			} {
				a.open(a.page(page + around))
				a.equal(a.do("read_page", nil), a.do("read_page", args{"all": true}))
			}
		},
	})
}
