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

func (c *client) askForDownloads(cmd *command) {
	d := delivery{session: cmd.Session}
	if decode(cmd.Params, &d.SetDownloadBehaviorParams) != nil {
		c.fail(cmd, errInvalidParams)
		return
	} else if d.Behavior == "deny" {
		d.DownloadPath = ""
	}
	name, _ := c.contextName(cmd)
	c.deliveries[c.view.browser.tracker.owners.Holding(c.view.session).Contexts[name]] = d
	acknowledge(c, cmd)
}

// tellDrivers passes on a download's event. They hear that it is complete only once they have their copy.
func (l *downloads) tellDrivers(d download, event *message) {
	for c := range l.tracker.clients {
		wanted, ok := c.deliveries[d.context]
		if !ok || c.view.session != d.owner {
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
			if c.view.driver.Deliver(d.Path, done.FilePath) != nil {
				done.State, done.FilePath = "canceled", ""
			}
			told.Params = raw(done)
			c.conn.locked(func() { c.write(told) })
		})
	}
}
