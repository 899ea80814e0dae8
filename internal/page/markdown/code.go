package markdown

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var indented = regexp.MustCompile(`(?m)^[ \t\x{a0}]+\S`)

// KeepSpaces makes a code block of an element whose style keeps its white space, if its text has
// lines or indents to lose. One that wraps is prose unless it has indents, and keeps only its lines.
func KeepSpaces(n *html.Node, wraps bool) {
	if n.DataAtom == atom.Pre || within(n, func(outer *html.Node) bool { return outer.DataAtom == atom.Pre }) {
		return
	}
	var lines strings.Builder
	writeLines(&lines, n)
	code := strings.Trim(lines.String(), "\n")
	structured := slices.ContainsFunc(slices.Collect(n.Descendants()), func(inner *html.Node) bool { return is(inner, blocks, nil) })
	switch {
	case structured || !strings.Contains(code, "\n") && !indented.MatchString(code):
	case wraps && !indented.MatchString(code):
		breakLines(n)
	default:
		MakeCode(n, code)
	}
}

// MakeCode makes an element a code block that holds a text.
func MakeCode(n *html.Node, code string) {
	for n.FirstChild != nil {
		n.RemoveChild(n.FirstChild)
	}
	block := n
	if isTableCell(n) { // which must stay one
		block = &html.Node{Type: html.ElementNode}
		n.AppendChild(block)
	}
	block.Data, block.DataAtom = "pre", atom.Pre
	block.AppendChild(&html.Node{Type: html.TextNode, Data: code})
}

func writeLines(lines *strings.Builder, n *html.Node) {
	for child := range n.ChildNodes() {
		endLine := func() {
			if is(child, []string{"div", "p"}, nil) && !strings.HasSuffix(lines.String(), "\n") {
				lines.WriteByte('\n')
			}
		}
		switch {
		case child.Type == html.TextNode:
			lines.WriteString(child.Data)
		case child.DataAtom == atom.Br:
			lines.WriteByte('\n')
		default:
			endLine()
			writeLines(lines, child)
			endLine()
		}
	}
}

func breakLines(n *html.Node) {
	for _, text := range slices.Collect(n.Descendants()) {
		for text.Type == html.TextNode && strings.Contains(text.Data, "\n") {
			var line string
			line, text.Data, _ = strings.Cut(text.Data, "\n")
			text.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: line}, text)
			text.Parent.InsertBefore(&html.Node{Type: html.ElementNode, Data: "br", DataAtom: atom.Br}, text)
		}
	}
}
