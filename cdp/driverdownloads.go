package cdp

import (
	"path/filepath"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"
)

// delivery is where a driver's client wants the downloads of one context. The browser has
// one such place for everybody, so the client gets a copy.
type delivery struct {
	browser.SetDownloadBehaviorParams
	// session is the one on which it asked, and listens.
	session target.SessionID
}

func (d *driving) askForDownloads(cmd *command) {
	wanted := delivery{session: cmd.Session}
	if !cmd.decodeParams(&wanted.SetDownloadBehaviorParams) {
		return
	}
	if wanted.Behavior == "deny" {
		wanted.DownloadPath = ""
	}
	name, _ := d.contextName(cmd)
	d.deliveries[d.tracker.owners.Holding(d.owner.session).Contexts[name]] = wanted
	acknowledge(cmd)
}

// tellDrivers passes on a download's event. They hear that it is complete only once they have their copy.
func (l *downloads) tellDrivers(d download, event *message) {
	for c := range l.tracker.clients {
		if c.driving == nil || c.view.session != d.owner {
			continue
		}
		wanted, ok := c.driving.deliveries[d.context]
		if !ok {
			continue
		}
		told := &message{Session: wanted.session, Method: event.Method, Params: event.Params}
		if d.State != "completed" || wanted.DownloadPath == "" {
			c.write(told)
			continue
		}
		done := browser.EventDownloadProgress{
			GUID: d.ID, State: "completed", TotalBytes: float64(d.Total), ReceivedBytes: float64(d.Received), FilePath: filepath.Join(wanted.DownloadPath, d.ID),
		}
		if wanted.Behavior == "allow" {
			done.FilePath = filepath.Join(wanted.DownloadPath, filepath.Base(d.Name))
		}
		c.work.Go(func() {
			if c.driving.Deliver(d.Path, done.FilePath) != nil {
				done.State, done.FilePath = "canceled", ""
			}
			told.Params = raw(done)
			c.conn.locked(func() { c.write(told) })
		})
	}
}
