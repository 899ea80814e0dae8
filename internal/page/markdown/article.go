package markdown

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func isMain(n *html.Node) bool     { return is(n, []string{"main"}, []string{"main"}) }
func isHeadline(n *html.Node) bool { return is(n, []string{"h1", "main", "article"}, []string{"main"}) }
func isTitle(n *html.Node) bool    { return is(n, []string{"h1"}, nil) }

func isStory(n *html.Node) bool {
	return n.DataAtom == atom.Article || strings.HasSuffix(dom.GetAttributeOr(n, "itemtype", ""), "Article")
}

func isChrome(n *html.Node) bool {
	return is(n, []string{"nav", "header", "footer"}, []string{"navigation", "banner", "contentinfo"})
}

const (
	// An article has at least minProse words in paragraphs of at least minParagraph.
	minProse, minParagraph = 100, 15
	// minHeadline tells a headline from the name of whoever posted in a forum.
	minHeadline = 5
	// maxElements is far above any article's page.
	maxElements = 30_000
	// minClutter is how many words it must save to give less than the main part.
	minClutter = 60
	// minContents is how many links make a site's table of contents.
	minContents = 5
)

// Article returns the headline and the text of a page that calls itself an article, and how many words that leaves
// out. Many pages call themselves so. It returns nil for a manual, for several stories, and for any page whose main part is not prose.
func Article(content *html.Node, address *url.URL) (article *html.Node, omitted int) {
	if inContents(content, address) || hasSeveralStories(content) {
		return nil, 0
	}
	source := bytes.NewBufferString("<!doctype html>")
	_ = html.Render(source, content) // to memory
	parser := readability.NewParser()
	parser.MaxElemsToParse = maxElements
	found, err := parser.Parse(source, address)
	if err != nil || found.Node == nil || !isProse(found.Node) || losesData(content, found.Node) || losesProse(content, found.Node) {
		return nil, 0
	}
	article = found.Node
	if main := dom.FindFirstNode(content, isMain); main != nil && dom.ContainsNode(main, isTitle) && words(main)-words(article) < minClutter {
		return main, words(content) - words(main)
	}
	for _, n := range dom.FindAllNodes(article, func(n *html.Node) bool { return is(n, []string{"nav", "img"}, nil) }) {
		dom.RemoveNode(n) // an article's pictures have captions, which their descriptions repeat
	}
	all, kept := words(content), squeezed(article)
	lead := func(n *html.Node) {
		if n != nil && !strings.Contains(kept, squeezed(n)) {
			kept = squeezed(n) + kept
			dom.RemoveNode(n)
			article.InsertBefore(n, article.FirstChild)
		}
	}
	lead(element(atom.P, found.Byline()))
	if titles := dom.FindAllNodes(content, isTitle); titles != nil {
		title := slices.MaxFunc(titles, func(a, b *html.Node) int { return words(a) - words(b) }) // the site's name is the shorter
		lead(summaryUnder(title, content, kept))
		lead(element(atom.H1, dom.CollectText(title)))
	}
	return article, max(0, all-words(article))
}

func element(tag atom.Atom, text string) *html.Node {
	n := &html.Node{Type: html.ElementNode, Data: tag.String(), DataAtom: tag}
	n.AppendChild(&html.Node{Type: html.TextNode, Data: strings.TrimSpace(text)})
	return n
}

// summaryUnder returns the first paragraph between a headline and its article's text, which Readability often drops.
func summaryUnder(title, content *html.Node, kept string) (summary *html.Node) {
	isApart := func(n *html.Node) bool { return isLink(n) || is(n, []string{"figure", "aside", "nav"}, nil) }
	isPicture := func(n *html.Node) bool { return n.DataAtom == atom.Img }
	passed := false
	for n := range content.Descendants() {
		if n == title {
			passed = true
		}
		if !passed || n == title || !isBlock(n) || dom.ContainsNode(n, isBlock) || words(n) < minParagraph || within(n, isApart) {
			continue
		}
		isCaption := dom.ContainsNode(n.Parent, isPicture) && !dom.ContainsNode(n.Parent, isTitle)
		if strings.Contains(kept, squeezed(n)) {
			return summary
		} else if summary == nil && !isCaption && 2*linkedWords(n) < words(n) {
			summary = n
		}
	}
	return nil
}

func linkedWords(n *html.Node) (sum int) {
	for _, link := range dom.FindAllNodes(n, isLink) {
		sum += words(link)
	}
	return sum
}

// hasSeveralStories reports whether more than one has a headline and a text, as where a page loads the next under the
// last. Readability would take the longest, whichever the address is of.
func hasSeveralStories(content *html.Node) bool {
	isWhole := func(n *html.Node) bool {
		return isStory(n) && dom.ContainsNode(n, isTitle) && dom.ContainsNode(n, isParagraph)
	}
	return len(dom.FindAllNodes(content, func(n *html.Node) bool { return isWhole(n) && !dom.ContainsNode(n, isWhole) })) > 1
}

func isParagraph(n *html.Node) bool { return n.DataAtom == atom.P && words(n) >= minParagraph }

func squeezed(n *html.Node) string { return strings.Join(strings.Fields(dom.CollectText(n)), "") }

// words counts five letters for one, since some scripts have no spaces.
func words(n *html.Node) int { return len(squeezed(n)) / 5 }

// inContents reports whether a page lists itself in a menu, as a manual's do. Other articles are only among headlines.
func inContents(content *html.Node, address *url.URL) bool {
	title, path := dom.FindFirstNode(content, isTitle), strings.TrimSuffix(address.Path, "/")
	leadsHere := func(link *html.Node) bool {
		to, err := url.Parse(dom.GetAttributeOr(link, "href", ""))
		return err == nil && to.Host == address.Host && to.Fragment == "" && strings.TrimSuffix(to.Path, "/") == path &&
			(to.RawQuery == address.RawQuery || to.RawQuery == "" && path != "")
	}
	namesThis := func(link *html.Node) bool {
		return title != nil && !within(title, isChrome) && !leadsAway(link) && squeezed(link) == squeezed(title)
	}
	return dom.ContainsNode(content, func(link *html.Node) bool {
		return isLink(link) && (leadsHere(link) || namesThis(link)) && within(link, func(menu *html.Node) bool {
			return is(menu, []string{"nav", "aside"}, []string{"navigation"}) && len(dom.FindAllNodes(menu, isLink)) >= minContents
		})
	})
}

// isProse tells running text from a list of results, each of which has a linked heading and a few lines.
func isProse(article *html.Node) bool {
	prose, linked := 0, 0
	for n := range article.Descendants() {
		if isParagraph(n) {
			prose += words(n)
		} else if isLinkedHeading(n, leadsAway) {
			linked++
		}
	}
	return prose >= minProse*max(1, linked) && 2*prose >= words(article)
}

func isLinkedHeading(n *html.Node, link func(*html.Node) bool) bool {
	return is(n, []string{"h2", "h3", "h4"}, nil) && (within(n, link) || dom.ContainsNode(n, link))
}

// isTeaser reports whether a paragraph sums up another page, being the first under that page's headline.
func isTeaser(p *html.Node) bool {
	for n := dom.PrevSiblingElement(p); n != nil && n.DataAtom != atom.P; n = dom.PrevSiblingElement(n) {
		if isLinkedHeading(n, func(link *html.Node) bool { return leadsAway(link) && words(link) >= minHeadline }) {
			return true
		}
	}
	return false
}

func leadsAway(n *html.Node) bool {
	return isLink(n) && !strings.Contains(dom.GetAttributeOr(n, "href", "#"), "#")
}

// losesData reports whether a page has a code block, or a large table with headers, that its article lacks.
func losesData(content, article *html.Node) bool {
	kept := squeezed(article)
	return dom.ContainsNode(content, func(n *html.Node) bool {
		isData := n.DataAtom == atom.Pre || n.DataAtom == atom.Th && within(n, isLargeTable)
		return isData && (!within(n, isAside) || within(n, isStory)) && !strings.Contains(kept, squeezed(n))
	})
}

// losesProse reports whether a page's main part has running text that its article lacks: much of it, such as a
// question's answers, or a section beside those that are kept, as in a manual.
func losesProse(content, article *html.Node) bool {
	kept, lost := squeezed(article), 0
	// Results and a forum's answers look like teasers too, so the page must say where its one article ends.
	bounded := len(dom.FindAllNodes(content, isStory)) == 1
	isKept := func(n *html.Node) bool { return strings.Contains(kept, squeezed(n)) }
	isSection := func(n *html.Node) bool {
		return n.DataAtom == atom.Section && dom.FirstChildElement(n) != nil && is(dom.FirstChildElement(n), []string{"h2", "h3"}, nil)
	}
	for n := range cmp.Or(dom.FindFirstNode(content, isMain), content).Descendants() {
		if n.DataAtom != atom.P || within(n, isAside) || bounded && !within(n, isStory) && isTeaser(n) || isKept(n) {
			continue
		}
		if isSection(n.Parent) && slices.ContainsFunc(dom.AllChildElements(n.Parent.Parent), func(other *html.Node) bool {
			return (isParagraph(other) || isSection(other)) && isKept(other)
		}) {
			return true
		} else if words(n) >= minParagraph {
			lost += words(n)
		}
	}
	return 2*lost > words(article)
}

func isLargeTable(n *html.Node) bool { return n.DataAtom == atom.Table && words(n) >= minProse/2 }

func isAside(n *html.Node) bool {
	return isChrome(n) || is(n, []string{"aside"}, []string{"complementary"})
}
