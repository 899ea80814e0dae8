// Package markdown turns what a page shows into Markdown, and finds the sections of that
// which hold a text. It does no I/O.
package markdown

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Options say how to write a page.
type Options struct {
	// Origin is left out of the addresses that begin with it.
	Origin string
	// NoLinks leaves all addresses out.
	NoLinks bool
}

// Of returns the content of a page or of a part of one, and changes the tree.
func Of(content *html.Node, o Options) (string, error) {
	root := enclose(content)
	for _, table := range dom.FindAllNodes(root, isLayout) {
		flatten(table)
	}
	for _, n := range dom.AllNodes(root) {
		switch {
		case n.Type == html.TextNode && within(n, isCode) && within(n, isTableCell): // where the converter escapes nothing
			n.Data = strings.ReplaceAll(n.Data, "|", `\|`)
		case is(n, []string{"sup"}, nil):
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: "^"}, n.FirstChild)
		case is(n, blocks, nil) && within(n, isTableCell), // the converter would give up on the whole table
			is(n, []string{"div", "p"}, nil) && within(n, isLink):
			n.Data, n.DataAtom = "span", atom.Span
			n.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		case n.Data == "img" && n.Type == html.ElementNode: // its address is of no use to a reader
			dom.ReplaceNode(n, &html.Node{Type: html.TextNode, Data: dom.GetAttributeOr(n, "alt", "")})
		}
	}
	for _, link := range dom.FindAllNodes(root, isLink) {
		o.shorten(link)
	}
	text, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithHeaderPromotion(true),
		),
	)).ConvertNode(root)
	return string(text), err
}

// enclose returns a root for a node, with what it needs around it.
func enclose(n *html.Node) *html.Node {
	dom.RemoveNode(n)
	for {
		tag, ok := map[atom.Atom]atom.Atom{atom.Tr: atom.Table, atom.Tbody: atom.Table, atom.Thead: atom.Table, atom.Li: atom.Ul}[n.DataAtom]
		if !ok {
			tag = atom.Div
		}
		outer := &html.Node{Type: html.ElementNode, Data: tag.String(), DataAtom: tag}
		if outer.AppendChild(n); !ok {
			return outer
		}
		n = outer
	}
}

var leadsNowhere = regexp.MustCompile(`^(#|javascript:|data:|$)`)

// shorten leaves of a link what a reader can use.
func (o Options) shorten(link *html.Node) {
	address := dom.GetAttributeOr(link, "href", "")
	if o.NoLinks || leadsNowhere.MatchString(address) || strings.TrimSpace(dom.CollectText(link)) == "" {
		dom.UnwrapNode(link)
	} else if path, ok := strings.CutPrefix(address, o.Origin+"/"); ok && !strings.HasPrefix(path, "/") {
		link.Attr = []html.Attribute{{Key: "href", Val: "/" + path}}
	}
}

func is(n *html.Node, tags, roles []string) bool {
	return n.Type == html.ElementNode && (slices.Contains(tags, n.Data) || slices.Contains(roles, dom.GetAttributeOr(n, "role", "")))
}

var blocks = strings.Fields("h1 h2 h3 h4 h5 h6 ul ol li blockquote hr pre table thead tbody tr td th")

func isBlock(n *html.Node) bool     { return is(n, []string{"p", "div"}, nil) || is(n, blocks, nil) }
func isLink(n *html.Node) bool      { return is(n, []string{"a"}, nil) }
func isTableCell(n *html.Node) bool { return is(n, []string{"td", "th"}, nil) }

func isCode(n *html.Node) bool { return is(n, []string{"code", "kbd", "samp", "tt", "var"}, nil) }

// isLayout reports whether a table only places things: it says so, or has no headers and holds a table, or has a
// cell with too much for one line.
func isLayout(n *html.Node) bool {
	isTable := func(n *html.Node) bool { return is(n, []string{"table"}, nil) }
	if !isTable(n) {
		return false
	}
	headed, nests, crowded, cells := false, false, false, 0
	for part := range ownParts(n) {
		headed = headed || part.DataAtom == atom.Th
		if isTableCell(part) {
			cells, nests, crowded = cells+1, nests || dom.ContainsNode(part, isTable), crowded || len(dom.CollectText(part)) > 1000
		}
	}
	return is(n, nil, []string{"presentation", "none"}) || crowded || !headed && (nests || cells < 2)
}

// ownParts yields a table's rows and cells, and what groups them.
func ownParts(table *html.Node) iter.Seq[*html.Node] {
	var walk func(*html.Node, func(*html.Node) bool) bool
	walk = func(n *html.Node, yield func(*html.Node) bool) bool {
		for child := range n.ChildNodes() {
			if child.Type == html.ElementNode && (!yield(child) || !isTableCell(child) && !walk(child, yield)) {
				return false
			}
		}
		return true
	}
	return func(yield func(*html.Node) bool) { walk(table, yield) }
}

// flatten makes plain text of a table, a line for each row.
func flatten(table *html.Node) {
	for _, part := range append(slices.Collect(ownParts(table)), table) {
		tag := atom.Div
		if isTableCell(part) && !dom.ContainsNode(part, func(n *html.Node) bool { return is(n, blocks, nil) || is(n, []string{"div", "p"}, nil) }) {
			tag = atom.Span
			part.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
		part.Data, part.DataAtom = tag.String(), tag
	}
}

func within(n *html.Node, match func(*html.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(n.Ancestors()), match)
}
