// Package markdown turns what a page shows into Markdown, and finds the sections of that
// which hold a text. It does no I/O.
package markdown

import (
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

// Of returns the content of a page or of a part of one, and changes the tree. If that marks its
// main part, the menus, banner and footer around that are left out.
func Of(content *html.Node, o Options) (string, error) {
	root := enclose(content)
	marked := dom.ContainsNode(root, isMain)
	for _, n := range dom.AllNodes(root) {
		switch {
		case marked && isChrome(n) && !within(n, isMain) && !dom.ContainsNode(n, isHeadline):
			dom.RemoveNode(n)
		case is(n, []string{"sup"}, nil):
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: "^"}, n.FirstChild)
		case is(n, blocks, nil) && within(n, isTableCell) && !within(n, holdsPage), // the converter would give up on the whole table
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

func isLink(n *html.Node) bool      { return is(n, []string{"a"}, nil) }
func isTableCell(n *html.Node) bool { return is(n, []string{"td", "th"}, nil) }
func isMain(n *html.Node) bool      { return is(n, []string{"main"}, []string{"main"}) }
func isHeadline(n *html.Node) bool  { return is(n, []string{"h1", "main", "article"}, []string{"main"}) }

// holdsPage reports whether a cell is there for layout: too much is in it for one line.
func holdsPage(n *html.Node) bool { return isTableCell(n) && len(dom.CollectText(n)) > 1000 }

func isChrome(n *html.Node) bool {
	return is(n, []string{"nav", "header", "footer"}, []string{"navigation", "banner", "contentinfo"})
}

func within(n *html.Node, match func(*html.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(n.Ancestors()), match)
}
