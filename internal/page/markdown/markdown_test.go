package markdown

import (
	"strings"
	"testing"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

func body(t *testing.T, source string) *html.Node {
	root, err := html.Parse(strings.NewReader("<div>" + source))
	if err != nil {
		t.Fatal(err)
	}
	return dom.FindFirstNode(root, func(n *html.Node) bool { return n.Data == "div" })
}

func TestLinks(t *testing.T) {
	for link, want := range map[string]string{
		`<a href="http://a.test/b?c">x</a>`:   "[x](/b?c)",
		`<a href="http://a.test.evil/">x</a>`: "[x](http://a.test.evil/)",
		`<a href="http://a.test//b">x</a>`:    "[x](http://a.test//b)",
		`<a href="http://a.test/"> </a>`:      "",
		`<a href="/b">Pulls <div>1</div></a>`: "[Pulls 1](/b)",
		`<a href="#top">x</a>`:                "x",
		`<a href="/b"><img alt="Logo"></a>`:   "[Logo](/b)",
	} {
		if got, err := Of(body(t, link), Options{Origin: "http://a.test"}); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", link, got, err, want)
		}
	}
}

func TestKeepSpaces(t *testing.T) {
	for _, c := range []struct {
		content string
		wraps   bool
		want    string
	}{
		{"a\n  <b>b</b>", false, "```\na\n  b\n```"},
		{"<div>a</div><div>  b</div>", true, "```\na\n  b\n```"},
		{"a\n<b>b</b>", true, "a  \n**b**"},
		{"one line", false, "one line"},
	} {
		n := body(t, c.content)
		KeepSpaces(n, c.wraps)
		if got, _ := Of(n, Options{}); got != c.want {
			t.Errorf("%q gives %q, want %q", c.content, got, c.want)
		}
	}
}

func TestFind(t *testing.T) {
	const page = "Intro\n\n# Install\n\nGet [the **tool**](/get).\n\n## Linux\n\n```\n# a comment\n\napt\n```\n\n# Use\n\nRun a\\_b."
	table := "# Orders\n\nAll of them.\n\n| Order |\n|---|\n" + strings.Repeat("| other |\n", 500) + "| mine |\n| other |"
	for _, c := range []struct{ text, wanted, want string }{
		{page, "THE TOOL", "# Install\n\nGet [the **tool**](/get)."},
		{page, "install", page[7:strings.Index(page, "\n\n# Use")]},
		{page, "apt", "## Linux\n\n```\n# a comment\n\napt\n```"},
		{page, "a_b", "# Use\n\nRun a\\_b."},
		{page, "/get", ""},
		{table, "mine", "# Orders\n\n…\n\n| Order |\n|---|\n…\n| mine |\n…"},
	} {
		if got := Find(c.text, c.wanted); got != c.want {
			t.Errorf("%q finds %q, want %q", c.wanted, got, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("# A\n\ntext\n\n```\n# no heading\n```\n\n## B\n\n| a | b |\n| - | - |\n| c | d |", "C")
	f.Fuzz(func(t *testing.T, text, wanted string) {
		for line := range strings.Lines(Find(text, wanted)) {
			if line = strings.TrimSpace(line); !strings.Contains(text, line) && line != "…" {
				t.Errorf("%q is not the page's", line)
			}
		}
	})
}
