package cdp

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxDownloads is how many of a session's downloads are remembered.
const maxDownloads = 100

// Download is a file that one of a session's tabs has downloaded, or is downloading.
type Download struct {
	ID, Name, URL string
	// State is inProgress, completed or canceled.
	State string
	// Path is known once it is completed.
	Path            string
	Received, Total int64
}

type download struct {
	Download
	owner   ownership.Session
	context ownership.Context // if it is isolated
}

// downloads follows the files that owned tabs save.
type downloads struct {
	part
	all []*download
	dir string
}

// Downloads returns the session's downloads, oldest first.
func (o Owner) Downloads() (downloads []Download) {
	o.conn.mu.Lock()
	defer o.conn.mu.Unlock()
	for _, d := range o.tracker.downloads.all {
		if d.owner == o.session {
			downloads = append(downloads, d.Download)
		}
	}
	return downloads
}

// watchDownloads changes nothing about where the profile's files go. An isolated
// context has no such place, and overwrites files in one that it is given, so each
// call gives it a new one.
func (l *downloads) watchDownloads(context ownership.Context) {
	params := browser.SetDownloadBehaviorParams{Behavior: "default", BrowserContextID: protocol.BrowserContextID(context), EventsEnabled: new(true)}
	if context != "" && l.dir != "" {
		params.Behavior, params.DownloadPath = "allow", filepath.Join(l.dir, "download-"+strings.ToLower(rand.Text()[:8]))
	}
	post(l.conn, l.tracker.root, browser.SetDownloadBehavior, params, nil)
}

func (l *downloads) onDownloadEvent(event *message) {
	var e struct {
		browser.EventDownloadProgress
		Frame protocol.FrameID `json:"frameId"`
		URL   string           `json:"url"`
		Name  string           `json:"suggestedFilename"`
	}
	if decode(event.Params, &e) != nil {
		return
	}
	if i := slices.IndexFunc(l.all, func(d *download) bool { return d.ID == e.GUID }); i >= 0 {
		d := l.all[i]
		if d.Received, d.Total = int64(e.ReceivedBytes), int64(e.TotalBytes); e.State != "" && d.State != string(e.State) {
			d.State, d.Path = string(e.State), e.FilePath
			if d.context != "" {
				l.watchDownloads(d.context)
			}
			l.tracker.signal()
		}
		l.tellDrivers(*d, event)
		return
	}
	t := l.tracker.tabWith(e.Frame)
	if t == nil && l.tracker.claims.attended[Person] > 0 { // from afar, where they cannot see their downloads
		t = l.tracker.owned(Person, target.ID(e.Frame))
	}
	if t != nil {
		begun := Download{ID: e.GUID, Name: e.Name, URL: e.URL, State: "inProgress"}
		l.all = append(l.all, &download{begun, t.owner, l.tracker.owners.Holding(t.owner).Contexts[t.context]})
		l.tellDrivers(*l.all[len(l.all)-1], event)
		l.forgetDownloads(t.owner, maxDownloads)
		l.tracker.signal()
	}
}

// forgetDownloads keeps only the session's latest downloads.
func (l *downloads) forgetDownloads(s ownership.Session, keep int) {
	for i, d := range slices.Backward(l.all) {
		if d.owner != s {
			continue
		}
		if keep--; keep < 0 {
			l.all = slices.Delete(l.all, i, i+1)
		}
	}
}
