package page

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

const (
	// FrameTimeout keeps a stuck cross-site frame from costing the rest of the page.
	FrameTimeout = 5 * time.Second
	// MaxFrameDepth ends a page that frames itself.
	MaxFrameDepth = 8
)

// Point is a place in a viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Plus adds two.
func (a Point) Plus(b Point) Point { return Point{a.X + b.X, a.Y + b.Y} }

// Frame is one of a page's frames, whichever document it shows.
type Frame struct {
	ID      protocol.FrameID
	Process cdp.Process
	page    *Page
}

// Main returns the main frame.
func (p *Page) Main() Frame { return p.Frame(p.Top(), protocol.FrameID(p.Top().Frame)) }

// Frame returns one that a process runs.
func (p *Page) Frame(process cdp.Process, id protocol.FrameID) Frame { return Frame{id, process, p} }

func (f Frame) commits() int { return read(f.page, func(s *state) int { return s.commits[f.ID] }) }

// Child returns the frame that one of its elements holds.
func (f Frame) Child(ctx context.Context, owner int) (Frame, bool) {
	r, err := cdp.Call(ctx, f.Process, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: protocol.BackendNodeID(owner)})
	if err != nil || r.Node.FrameID == "" {
		return Frame{}, false
	}
	if process, ok := f.page.tab.ProcessOf(string(r.Node.FrameID)); ok {
		return f.page.Frame(process, r.Node.FrameID), true
	}
	return f.page.Frame(f.Process, r.Node.FrameID), true
}

// KeepAccessible turns on the Accessibility domain of its process, until that shows another document.
func (f Frame) KeepAccessible() {
	f.page.write(func(s *state) {
		if !s.accessible[f.Process] {
			s.accessible[f.Process] = true
			cdp.Post(f.Process, accessibility.Enable, protocol.Empty{})
		}
	})
}

// Size returns that of its viewport.
func (f Frame) Size(ctx context.Context) (width, height float64, err error) {
	size, err := viewportSize(f).Run(ctx)
	return size[0], size[1], err
}

// Scrolled returns how far its document is.
func (f Frame) Scrolled(ctx context.Context) (Point, error) { return scrollOffset(f).Run(ctx) }

// FrameInMiddle returns the frame in the middle of the viewport, if that is not the main one.
func (p *Page) FrameInMiddle(ctx context.Context) (Frame, bool) {
	width, height, err := p.Main().Size(ctx)
	if err != nil {
		return Frame{}, false
	}
	inner := p.FrameAt(ctx, Point{width / 2, height / 2})
	return inner, inner != p.Main()
}

// FrameAt returns the frame at a point, as far in as the first that has a process of its own.
func (p *Page) FrameAt(ctx context.Context, at Point) Frame {
	scrolled, _ := scrollOffset(p.Main()).Run(ctx)
	at = at.Plus(scrolled)
	hit, err := cdp.Call(ctx, p.Top(), dom.GetNodeForLocation, dom.GetNodeForLocationParams{X: int64(at.X), Y: int64(at.Y)})
	if err != nil {
		return p.Main()
	}
	outer := p.Frame(p.Top(), hit.FrameID)
	if child, ok := outer.Child(ctx, int(hit.BackendNodeID)); ok {
		return child
	}
	return outer
}

// KnownFrames returns the frames whose present documents have the helpers. used says that an action has had one
// of its elements.
func (p *Page) KnownFrames() (used map[Frame]bool) {
	used = map[Frame]bool{}
	for f, w := range p.worlds {
		if f.commits() == w.commit {
			used[f] = false
		}
	}
	for ref := range p.handles {
		if d, ok := p.documents[ref.Document]; ok && d.Current() {
			used[d.Frame] = true
		}
	}
	return used
}

// AllFrames is KnownFrames, and also has the first frame of each process.
func (p *Page) AllFrames() map[Frame]bool {
	frames := p.KnownFrames()
	for _, process := range p.tab.Processes() {
		if f := p.Frame(process, protocol.FrameID(process.Frame)); !process.Worker && !frames[f] {
			frames[f] = false
		}
	}
	return frames
}
