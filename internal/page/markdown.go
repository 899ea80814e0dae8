package page

import (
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

// toMarkdown returns a page's content, and changes the tree. If the page marks its
// main part, the menus, banner and footer around that are left out.
func toMarkdown(root *html.Node) (string, error) {
	marked := dom.ContainsNode(root, isMain)
	for _, n := range dom.AllNodes(root) {
		switch address := dom.GetAttributeOr(n, "href", dom.GetAttributeOr(n, "src", "")); {
		case marked && isChrome(n) && !within(n, isMain) && !dom.ContainsNode(n, isHeadline):
			dom.RemoveNode(n)
		case is(n, []string{"sup"}, nil):
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: "^"}, n.FirstChild)
		case is(n, blocks, nil) && within(n, isTableCell) && !within(n, holdsPage): // the converter would give up on the whole table
			n.Data, n.DataAtom = "span", atom.Span
			n.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		case n.Data == "img" && n.Type == html.ElementNode: // its address is of no use to a reader
			dom.ReplaceNode(n, &html.Node{Type: html.TextNode, Data: dom.GetAttributeOr(n, "alt", "")})
		case n.Data == "a" && (address == "" || strings.HasPrefix(address, "#") || strings.HasPrefix(address, "javascript:") || strings.HasPrefix(address, "data:")) && n.Type == html.ElementNode:
			dom.UnwrapNode(n)
		}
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

func is(n *html.Node, tags, roles []string) bool {
	return n.Type == html.ElementNode && (slices.Contains(tags, n.Data) || slices.Contains(roles, dom.GetAttributeOr(n, "role", "")))
}

var blocks = strings.Fields("h1 h2 h3 h4 h5 h6 ul ol li blockquote hr pre table thead tbody tr td th")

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
