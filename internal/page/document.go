package page

import (
	"context"
	"maps"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// document is one of the documents that a frame has shown.
type document struct {
	frame
	commit int
	// parent is the number of the document whose node owner holds the frame.
	parent, owner int
}

func (p *Page) current(d document) bool { return p.commitOf(d.frame) == d.commit }

// number returns the number of the frame's present document.
func (p *Page) number(d document) int {
	d.commit = p.commitOf(d.frame)
	for n, known := range p.documents {
		if known == d {
			return n
		}
	}
	p.numbered++
	p.documents[p.numbered] = d
	return p.numbered
}

// Knows reports whether a node's document may still be showing.
func (p *Page) Knows(ref snapshot.Ref) bool {
	d, ok := p.documents[ref.Document]
	return ok && p.current(d) && (d.parent == 0 || p.Knows(snapshot.Ref{Document: d.parent}))
}

// RefOf names a node of the topmost frame of a process, if that frame has been read.
func (p *Page) RefOf(process cdp.Process, node int) (snapshot.Ref, bool) {
	for number, d := range p.documents {
		if ref := (snapshot.Ref{Document: number, Node: node}); d.process == process && string(d.id) == process.Frame && p.Knows(ref) {
			return ref, true
		}
	}
	return snapshot.Ref{}, false
}

// forgetOldDocuments drops what is kept of documents that have gone.
func (p *Page) forgetOldDocuments() {
	maps.DeleteFunc(p.documents, func(n int, _ document) bool { return !p.Knows(snapshot.Ref{Document: n}) })
	maps.DeleteFunc(p.secret, func(ref snapshot.Ref, _ bool) bool { return !p.Knows(ref) })
	maps.DeleteFunc(p.worlds, func(f frame, w world) bool { return p.commitOf(f) != w.commit })
}

// childFrame returns the frame that an element holds.
func (p *Page) childFrame(ctx context.Context, parent frame, owner protocol.BackendNodeID) (frame, bool) {
	r, err := cdp.Call(ctx, parent.process, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: owner})
	if err != nil || r.Node.FrameID == "" {
		return frame{}, false
	}
	if process, ok := p.tab.ProcessOf(string(r.Node.FrameID)); ok {
		return frame{r.Node.FrameID, process}, true
	}
	return frame{r.Node.FrameID, parent.process}, true
}

// frameInMiddle returns the frame in the middle of the viewport, if that is not the main one.
func (p *Page) frameInMiddle(ctx context.Context) (frame, bool) {
	main := p.mainFrame()
	size, err := help[[2]float64](ctx, p, main, "viewportSize")
	if err != nil {
		return frame{}, false
	}
	inner := p.frameAt(ctx, Point{size[0] / 2, size[1] / 2})
	return inner, inner != main
}

// frameAt returns the frame at a point, as far in as the first that has a process of its own.
func (p *Page) frameAt(ctx context.Context, at Point) frame {
	main := p.mainFrame()
	scrolled, _ := help[Point](ctx, p, main, "scrollOffset")
	at = at.plus(scrolled)
	hit, err := cdp.Call(ctx, main.process, dom.GetNodeForLocation, dom.GetNodeForLocationParams{X: int64(at.X), Y: int64(at.Y)})
	if err != nil {
		return main
	}
	outer := frame{hit.FrameID, main.process}
	if child, ok := p.childFrame(ctx, outer, hit.BackendNodeID); ok {
		return child
	}
	return outer
}
