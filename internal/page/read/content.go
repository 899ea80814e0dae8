package read

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domsnapshot"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/markdown"
)

// drawing is one process's documents as DOMSnapshot gives them: the tree that is
// drawn, shadow roots included, in columns of indexes into Strings.
type drawing domsnapshot.CaptureSnapshotResult

func at[I ~int64](c *drawing, i I) string {
	if i < 0 || int(i) >= len(c.Strings) {
		return ""
	}
	return c.Strings[i]
}

// Content returns what the tab shows as HTML, frames and shadow roots included; or what one of its
// elements shows. Hidden content and the values of fields are left out, and addresses are absolute.
// isArticle says that the page calls itself one.
func Content(ctx context.Context, p *page.Page, root *page.Element) (content *html.Node, isArticle bool, err error) {
	if root == nil {
		return processHTML(ctx, p.Main(), 0, func(protocol.BackendNodeID, *html.Node) {})
	}
	_, _, err = processHTML(ctx, root.Doc.Frame, 0, func(id protocol.BackendNodeID, n *html.Node) {
		if int(id) == root.Ref.Node {
			content = n
		}
	})
	if err == nil && content == nil {
		err = root.Missing(ctx)
	}
	return content, false, err
}

// revealed is what a helper says of a document that is to be read as it is drawn.
type revealed struct {
	// Concealed are the elements that are drawn where nobody sees them.
	Concealed []page.Node `json:"concealed"`
	Editors   []struct {
		Face page.Node `json:"face"`
		Text string    `json:"text"`
	} `json:"editors"`
	IsArticle bool `json:"isArticle"`
}

// converter makes HTML of one process's documents.
type converter struct {
	*drawing
	// concealed has the elements that are drawn where nobody sees them.
	concealed map[protocol.BackendNodeID]bool
	// editors has the text that each draws.
	editors map[protocol.BackendNodeID]string
	// remote returns the content of a frame in another process, or nil.
	remote func(owner protocol.BackendNodeID) *html.Node
	// made is told of each node.
	made func(protocol.BackendNodeID, *html.Node)
}

func processHTML(ctx context.Context, f page.Frame, depth int, made func(protocol.BackendNodeID, *html.Node)) (*html.Node, bool, error) {
	concealed, editors := map[protocol.BackendNodeID]bool{}, map[protocol.BackendNodeID]string{}
	said, _ := revealDocument(f).Run(ctx)
	for _, node := range said.Concealed {
		concealed[protocol.BackendNodeID(node.ID)] = true
	}
	for _, editor := range said.Editors {
		editors[protocol.BackendNodeID(editor.Face.ID)] = editor.Text
	}
	r, err := cdp.Call(ctx, f.Process, domsnapshot.CaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: []string{"display", "visibility", "white-space"}})
	endReading(f).Post()
	if err != nil || len(r.Documents) == 0 {
		return &html.Node{Type: html.DocumentNode}, false, err
	}
	remote := func(owner protocol.BackendNodeID) *html.Node {
		ctx, cancel := context.WithTimeout(ctx, page.FrameTimeout)
		defer cancel()
		if child, ok := f.Child(ctx, int(owner)); ok && child.Process != f.Process && depth < page.MaxFrameDepth {
			content, _, _ := processHTML(ctx, child, depth+1, func(protocol.BackendNodeID, *html.Node) {})
			return content
		}
		return nil
	}
	return converter{(*drawing)(&r), concealed, editors, remote, made}.document(0), said.IsArticle, nil
}

const elementNode, textNode = 1, 3

// document builds one of the documents.
func (v converter) document(index int64) *html.Node {
	c := v.drawing
	d := c.Documents[index]
	base, _ := url.Parse(at(c, d.BaseURL))
	display, spacing := make([]string, len(d.Nodes.ParentIndex)), make([]string, len(d.Nodes.ParentIndex))
	for i, node := range d.Layout.NodeIndex {
		if styles := d.Layout.Styles[i]; len(styles) == 3 && at(c, styles[1]) == "visible" {
			display[node], spacing[node] = at(c, styles[0]), at(c, styles[2])
		}
	}
	// A node with no box of its own, such as a slot, may still hold some that have.
	shown := make([]bool, len(display))
	for i, parent := range slices.Backward(d.Nodes.ParentIndex) {
		if shown[i] = shown[i] || display[i] != ""; shown[i] && parent >= 0 {
			shown[parent] = true
		}
	}

	nodes := make([]*html.Node, len(display))
	preformatted := map[*html.Node]string{}
	nodes[0] = &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	for i, parent := range d.Nodes.ParentIndex {
		name, value := strings.ToLower(at(c, d.Nodes.NodeName[i])), at(c, d.Nodes.NodeValue[i])
		switch {
		case parent < 0 || nodes[parent] == nil || v.concealed[d.Nodes.BackendNodeID[i]]:
			continue
		case d.Nodes.NodeType[i] == textNode && (shown[i] || strings.TrimSpace(value) == ""):
			nodes[i] = &html.Node{Type: html.TextNode, Data: text.AsRead(value)}
		case d.Nodes.NodeType[i] == elementNode && shown[i] && !strings.HasPrefix(name, "::") && name != "select" && name != "textarea":
			nodes[i] = c.element(name, display[i], d.Nodes.Attributes[i], base)
		default:
			continue
		}
		nodes[parent].AppendChild(nodes[i])
		v.made(d.Nodes.BackendNodeID[i], nodes[i])
		if code, ok := v.editors[d.Nodes.BackendNodeID[i]]; ok {
			markdown.MakeCode(nodes[i], code)
			nodes[i] = nil // so that its own drawing of that is left out
			continue
		}
		if nodes[i].Type == html.ElementNode && !keepsSpaces(spacing[parent]) && display[i] != "inline" {
			preformatted[nodes[i]] = spacing[i]
		}
		if nodes[i].Type == html.ElementNode && !keepsSpaces(spacing[parent]) && display[i] != "inline" && !strings.HasPrefix(display[i], "table-row") && display[i] != "" {
			nodes[parent].AppendChild(&html.Node{Type: html.TextNode, Data: " "}) // boxes side by side are not one word
		}
		if j := slices.Index(d.Nodes.ContentDocumentIndex.Index, int64(i)); j >= 0 {
			nodes[i].AppendChild(v.document(d.Nodes.ContentDocumentIndex.Value[j]))
		} else if name == "iframe" || name == "frame" {
			if content := v.remote(d.Nodes.BackendNodeID[i]); content != nil {
				nodes[i].AppendChild(content)
			}
		}
	}
	for _, n := range nodes {
		if keepsSpaces(preformatted[n]) {
			markdown.KeepSpaces(n, preformatted[n] != "pre")
		}
	}
	return nodes[0]
}

// keepsSpaces is for a value of white-space.
func keepsSpaces(spacing string) bool {
	return spacing == "pre" || spacing == "pre-wrap" || spacing == "break-spaces"
}

// tableParts has the element that each role stands for.
var tableParts = map[string]atom.Atom{
	"table": atom.Table, "grid": atom.Table, "treegrid": atom.Table, "row": atom.Tr,
	"cell": atom.Td, "gridcell": atom.Td, "rowheader": atom.Td, "columnheader": atom.Th,
}
var keptAttributes = []string{"href", "src", "alt", "class", "id", "itemprop", "itemtype", "rel", "role", "colspan", "rowspan", "start"}

func (c *drawing) element(name, display string, attributes []int64, base *url.URL) *html.Node {
	tag := atom.Lookup([]byte(name))
	if tag == atom.Html || tag == atom.Body {
		attributes = nil // an extractor would judge the whole page by their classes
	}
	blockLike := display == "block" || display == "flex" || display == "grid"
	if slices.Contains([]atom.Atom{atom.Html, atom.Body, atom.Iframe, atom.Frame}, tag) || blockLike && (tag == 0 || tag == atom.Span || tag == atom.Label) {
		name, tag = "div", atom.Div
	}
	n := &html.Node{Type: html.ElementNode, Data: name, DataAtom: tag}
	for pair := range slices.Chunk(attributes, 2) {
		key, value := at(c, pair[0]), at(c, pair[len(pair)-1])
		if address, err := url.Parse(value); (key == "href" || key == "src") && err == nil && base != nil && value != "" && value[0] != '#' {
			value = base.ResolveReference(address).String()
		}
		if slices.Contains(keptAttributes, key) {
			n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
		}
		if part, ok := tableParts[value]; ok && key == "role" {
			n.Data, n.DataAtom = part.String(), part
		}
	}
	return n
}
