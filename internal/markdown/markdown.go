// Package markdown turns a rendered page into Markdown for a model to read.
package markdown

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// Convert returns the page's content, and changes the tree. If the page marks its
// main part, the menus, banner and footer around that are left out.
func Convert(root *html.Node) (string, error) {
	marked := dom.ContainsNode(root, isMain)
	for _, n := range dom.AllNodes(root) {
		switch address := dom.GetAttributeOr(n, "href", dom.GetAttributeOr(n, "src", "")); {
		case marked && isChrome(n) && !within(n, isMain) && !dom.ContainsNode(n, isHeadline):
			dom.RemoveNode(n)
		case n.Data == "img" && n.Type == html.ElementNode: // its address is of no use to a reader
			dom.ReplaceNode(n, &html.Node{Type: html.TextNode, Data: dom.GetAttributeOr(n, "alt", "")})
		case n.Data == "a" && (address == "" || strings.HasPrefix(address, "#") || strings.HasPrefix(address, "javascript:") || strings.HasPrefix(address, "data:")) && n.Type == html.ElementNode:
			dom.UnwrapNode(n)
		}
	}
	text, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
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

func isMain(n *html.Node) bool     { return is(n, []string{"main", "article"}, []string{"main"}) }
func isHeadline(n *html.Node) bool { return is(n, []string{"h1", "main", "article"}, []string{"main"}) }

func isChrome(n *html.Node) bool {
	return is(n, []string{"nav", "header", "footer"}, []string{"navigation", "banner", "contentinfo"})
}

func within(n *html.Node, match func(*html.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(n.Ancestors()), match)
}
