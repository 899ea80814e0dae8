package cdp

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"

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

// Downloads returns the session's downloads, oldest first.
func (b *Browser) Downloads(s ownership.Session) (downloads []Download) {
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	for _, d := range b.tracker.downloads {
		if d.owner == s {
			downloads = append(downloads, d.Download)
		}
	}
	return downloads
}

// watchDownloads changes nothing about where the profile's files go. An isolated
// context has no such place, and overwrites files in one that it is given, so each
// call gives it a new one.
func (k *tracker) watchDownloads(context ownership.Context) {
	params := browser.SetDownloadBehaviorParams{Behavior: "default", BrowserContextID: protocol.BrowserContextID(context), EventsEnabled: new(true)}
	if context != "" && k.downloadDir != "" {
		params.Behavior, params.DownloadPath = "allow", filepath.Join(k.downloadDir, "download-"+strings.ToLower(rand.Text()[:8]))
	}
	post(k.conn, k.root, browser.SetDownloadBehavior, params, nil)
}

func (k *tracker) onDownloadEvent(event *message) {
	var e struct {
		browser.EventDownloadProgress
		Frame protocol.FrameID `json:"frameId"`
		URL   string           `json:"url"`
		Name  string           `json:"suggestedFilename"`
	}
	if decode(event.Params, &e) != nil {
		return
	}
	if i := slices.IndexFunc(k.downloads, func(d *download) bool { return d.ID == e.GUID }); i >= 0 {
		d := k.downloads[i]
		if d.Received, d.Total = int64(e.ReceivedBytes), int64(e.TotalBytes); e.State != "" && d.State != string(e.State) {
			d.State, d.Path = string(e.State), e.FilePath
			if d.context != "" {
				k.watchDownloads(d.context)
			}
			k.signal()
		}
		k.tellDrivers(*d, event)
		return
	}
	if t := k.tabWith(e.Frame); t != nil {
		begun := Download{ID: e.GUID, Name: e.Name, URL: e.URL, State: "inProgress"}
		k.downloads = append(k.downloads, &download{begun, t.owner, k.owners.Holding(t.owner).Contexts[t.context]})
		k.tellDrivers(*k.downloads[len(k.downloads)-1], event)
		k.forgetDownloads(t.owner, maxDownloads)
		k.signal()
	}
}

// forgetDownloads keeps only the session's latest downloads.
func (k *tracker) forgetDownloads(s ownership.Session, keep int) {
	for i, d := range slices.Backward(k.downloads) {
		if d.owner != s {
			continue
		}
		if keep--; keep < 0 {
			k.downloads = slices.Delete(k.downloads, i, i+1)
		}
	}
}
