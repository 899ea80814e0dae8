package page

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// PDF is a file that a frame shows in the browser's viewer. Its text is in no document.
type PDF struct {
	Frame
	URL string
	// Posted says that a form was sent for it, which must not be sent again.
	Posted bool
	viewer cdp.Process
}

// viewerOrigin is that of the browser's own extension.
const viewerOrigin = "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/"

func (s *state) onLoad(e cdp.Event) {
	process := e.Process
	cdp.On(e, network.RequestWillBeSent, func(e *network.EventRequestWillBeSent) {
		if e.Type == network.ResourceTypeDocument {
			s.posted[e.FrameID] = e.Request.Method != http.MethodGet
		}
	})
	cdp.On(e, cdppage.FrameNavigated, func(e *cdppage.EventFrameNavigated) {
		if e.Frame.ID == s.main {
			clear(s.pdfs)
		}
		if delete(s.pdfs, e.Frame.ID); e.Frame.MimeType == "application/pdf" {
			s.pdfs[e.Frame.ID] = PDF{Frame: Frame{ID: e.Frame.ID, Process: process}, URL: e.Frame.URL, Posted: s.posted[e.Frame.ID]}
		} else if shown, ok := s.pdfs[e.Frame.ParentID]; ok && strings.HasPrefix(e.Frame.URL, viewerOrigin) {
			shown.viewer = process
			s.pdfs[shown.ID] = shown
		}
		delete(s.posted, e.Frame.ID)
	})
	cdp.On(e, cdppage.FrameDetached, func(e *cdppage.EventFrameDetached) {
		if e.Reason == cdppage.FrameDetachedReasonRemove {
			delete(s.pdfs, e.FrameID)
			delete(s.posted, e.FrameID)
		}
	})
}

// PDF returns the one that it shows, if it does.
func (f Frame) PDF() (shown PDF, ok bool) {
	f.page.write(func(s *state) { shown, ok = s.pdfs[f.ID] })
	shown.page = f.page
	return shown, ok
}

// AwaitViewer returns the process of the page that draws it.
func (shown PDF) AwaitViewer(ctx context.Context) (viewer cdp.Process, ok bool) {
	ok = shown.page.until(ctx, Patience, func(s *state) bool { viewer = s.pdfs[shown.ID].viewer; return viewer != cdp.Process{} })
	return viewer, ok
}

// PDFs returns those that any of its frames show, in the order of their addresses.
func (p *Page) PDFs() []PDF {
	all := read(p, func(s *state) []PDF { return slices.Collect(maps.Values(s.pdfs)) })
	for i := range all {
		all[i].page = p
	}
	slices.SortFunc(all, func(a, b PDF) int { return strings.Compare(a.URL, b.URL) })
	return all
}

// ShowsPDF reports whether the main frame does.
func (p *Page) ShowsPDF() bool {
	_, shows := p.Main().PDF()
	return shows
}
