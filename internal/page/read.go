package page

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// capture is one process's documents as DOMSnapshot gives them: the tree that is
// drawn, shadow roots included, in columns of indexes into Strings.
type capture struct {
	Strings   []string           `json:"strings"`
	Documents []capturedDocument `json:"documents"`
}

type capturedDocument struct {
	BaseURL int `json:"baseURL"`
	Nodes   struct {
		Parent     []int   `json:"parentIndex"`
		Type       []int   `json:"nodeType"`
		Name       []int   `json:"nodeName"`
		Value      []int   `json:"nodeValue"`
		ID         []int   `json:"backendNodeId"`
		Attributes [][]int `json:"attributes"`
		Content    struct {
			Index []int `json:"index"`
			Value []int `json:"value"`
		} `json:"contentDocumentIndex"`
	} `json:"nodes"`
	Layout struct {
		Node   []int   `json:"nodeIndex"`
		Styles [][]int `json:"styles"`
	} `json:"layout"`
}

func (c *capture) at(i int) string {
	if i < 0 || i >= len(c.Strings) {
		return ""
	}
	return c.Strings[i]
}

// HTML returns what the tab shows, frames and shadow roots included, as one tree.
// Hidden content and the values of fields are left out, and addresses are absolute.
func (p *Page) HTML(ctx context.Context) (*html.Node, error) {
	return p.processHTML(ctx, p.mainFrame(), 0)
}

func (p *Page) processHTML(ctx context.Context, f frame, depth int) (*html.Node, error) {
	_ = p.help(ctx, f, "", "revealSkipped", nil)
	var c capture
	params := object{"computedStyles": []string{"display", "visibility"}}
	if err := p.post(f.process, "DOMSnapshot.captureSnapshot", params)(ctx, &c); err != nil || len(c.Documents) == 0 {
		return &html.Node{Type: html.DocumentNode}, err
	}
	return c.document(0, func(owner int) *html.Node {
		ctx, cancel := context.WithTimeout(ctx, frameTimeout)
		defer cancel()
		if child, ok := p.childFrame(ctx, f, owner); ok && child.process != f.process && depth < maxFrameDepth {
			content, _ := p.processHTML(ctx, child, depth+1)
			return content
		}
		return nil
	}), nil
}

const elementNode, textNode = 1, 3

// document builds one of the documents. remote returns the content of a frame in
// another process, or nil.
func (c *capture) document(index int, remote func(owner int) *html.Node) *html.Node {
	d := c.Documents[index]
	base, _ := url.Parse(c.at(d.BaseURL))
	display := make([]string, len(d.Nodes.Parent))
	for i, node := range d.Layout.Node {
		if styles := d.Layout.Styles[i]; len(styles) == 2 && c.at(styles[1]) == "visible" {
			display[node] = c.at(styles[0])
		}
	}
	// A node with no box of its own, such as a slot, may still hold some that have.
	shown := make([]bool, len(display))
	for i, parent := range slices.Backward(d.Nodes.Parent) {
		if shown[i] = shown[i] || display[i] != ""; shown[i] && parent >= 0 {
			shown[parent] = true
		}
	}

	nodes := make([]*html.Node, len(display))
	nodes[0] = &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	for i, parent := range d.Nodes.Parent {
		name, value := strings.ToLower(c.at(d.Nodes.Name[i])), c.at(d.Nodes.Value[i])
		switch {
		case parent < 0 || nodes[parent] == nil:
			continue
		case d.Nodes.Type[i] == textNode && (shown[i] || strings.TrimSpace(value) == ""):
			nodes[i] = &html.Node{Type: html.TextNode, Data: value}
		case d.Nodes.Type[i] == elementNode && shown[i] && !strings.HasPrefix(name, "::") && name != "select" && name != "textarea":
			nodes[i] = c.element(name, display[i], d.Nodes.Attributes[i], base)
		default:
			continue
		}
		if isCell(nodes[i]) && isCell(lastElement(nodes[parent])) {
			nodes[parent].AppendChild(&html.Node{Type: html.TextNode, Data: " | "})
		}
		nodes[parent].AppendChild(nodes[i])
		if nodes[i].Type == html.ElementNode && display[i] != "inline" && !strings.HasPrefix(display[i], "table-row") && display[i] != "" {
			nodes[parent].AppendChild(&html.Node{Type: html.TextNode, Data: " "}) // boxes side by side are not one word
		}
		if j := slices.Index(d.Nodes.Content.Index, i); j >= 0 {
			nodes[i].AppendChild(c.document(d.Nodes.Content.Value[j], remote))
		} else if name == "iframe" || name == "frame" {
			if content := remote(d.Nodes.ID[i]); content != nil {
				nodes[i].AppendChild(content)
			}
		}
	}
	return nodes[0]
}

func lastElement(parent *html.Node) (n *html.Node) {
	for n = parent.LastChild; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

// isCell reports whether only its role makes a node a table's cell.
func isCell(n *html.Node) bool {
	return n != nil && n.DataAtom != atom.Td && n.DataAtom != atom.Th && slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "role" && slices.Contains([]string{"cell", "gridcell", "columnheader", "rowheader"}, a.Val)
	})
}

var keptAttributes = []string{"href", "src", "alt", "class", "role", "colspan", "rowspan", "start"}

func (c *capture) element(name, display string, attributes []int, base *url.URL) *html.Node {
	tag := atom.Lookup([]byte(name))
	blockLike := display == "block" || display == "flex" || display == "grid"
	if slices.Contains([]atom.Atom{atom.Html, atom.Body, atom.Iframe, atom.Frame}, tag) || blockLike && (tag == 0 || tag == atom.Span || tag == atom.Label) {
		name, tag = "div", atom.Div
	}
	n := &html.Node{Type: html.ElementNode, Data: name, DataAtom: tag}
	for pair := range slices.Chunk(attributes, 2) {
		key, value := c.at(pair[0]), c.at(pair[len(pair)-1])
		if address, err := url.Parse(value); (key == "href" || key == "src") && err == nil && base != nil && !strings.HasPrefix(value, "#") {
			value = base.ResolveReference(address).String()
		}
		if slices.Contains(keptAttributes, key) {
			n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
		}
	}
	if isCell(n) {
		n.Data, n.DataAtom = "span", atom.Span // so that its row is one line
	}
	return n
}
