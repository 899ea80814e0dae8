package markdown

import (
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// MainPart takes the menus out of the banner, footer and navigation of a page that marks its main part. Whatever else
// those say stays, as does all of a dialog, an alert or one that holds the headline.
func MainPart(content *html.Node) {
	if !dom.ContainsNode(content, isMain) {
		return
	}
	matters := func(n *html.Node) bool { return isMain(n) || isNotice(n) }
	for _, n := range dom.FindAllNodes(content, isChrome) {
		if !within(n, matters) && !dom.ContainsNode(n, isHeadline) {
			dropMenus(n)
		}
	}
}

// dropMenus removes the blocks that have links, and no words but theirs and those of buttons.
func dropMenus(n *html.Node) {
	isControl := func(n *html.Node) bool { return is(n, []string{"a", "button"}, nil) }
	says := func(n *html.Node) bool {
		return isNotice(n) || n.Type == html.TextNode && strings.ContainsFunc(n.Data, text.IsWordy) && !within(n, isControl)
	}
	switch {
	case isNotice(n) || !isChrome(n) && !isBlock(n) && !dom.ContainsNode(n, isBlock):
	case dom.ContainsNode(n, isLink) && !dom.ContainsNode(n, says):
		dom.RemoveNode(n)
	default:
		for _, child := range dom.AllChildElements(n) {
			dropMenus(child)
		}
	}
}

func isNotice(n *html.Node) bool {
	return is(n, []string{"dialog"}, []string{"dialog", "alertdialog", "alert", "status"}) && words(n) > 0
}
