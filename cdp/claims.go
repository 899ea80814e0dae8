package cdp

import (
	"errors"
	"slices"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// linkWindow is how far apart a ctrl-click and the tab it opened may be.
const linkWindow = time.Second

// claims decides who owns a new tab.
type claims struct {
	part
	links []link
	// attended counts the calls of [Owner.Attend] that are under way.
	attended map[ownership.Session]int
	// started says that the tabs which were open have been discovered.
	started bool
}

// link is a ctrl-click whose tab has not appeared yet.
type link struct {
	from *tab
	url  string
	at   time.Time
}

// adoptPopups finds owners for the popups that opened while nobody was tracking,
// which Chromium may have listed before their openers. Those of a lent tab may be older than the loan.
func (c *claims) adoptPopups() {
	for _, t := range c.tracker.tabs {
		if opener := c.tracker.tabs[t.info.OpenerID]; t.owner == "" && opener != nil && opener.owner != "" && !opener.claim.Lent {
			if c.inherit(t, opener); t.owner != "" {
				c.adoptPopups()
			}
		}
	}
}

// adoptOrphans gives up a stored tab that has closed, and gives its owner the popups that it left.
func (c *claims) adoptOrphans(s ownership.Session, gone ownership.Tab) {
	c.tracker.closer.lose(s, Tab{Tab: gone})
	for _, t := range c.tracker.tabs {
		if t.owner == "" && t.openedBy(gone.Target) && !gone.Lent {
			_ = c.claim(t, s, "") // one too many is closed
		}
	}
}

// openedBy goes by the opener's frame, which Chromium still names when the opener has closed.
func (t *tab) openedBy(opener ownership.Target) bool {
	return string(t.info.OpenerFrameID) == string(opener)
}

// matchLinks pairs ctrl-clicks with their tabs, which name no opener. The click
// comes from the renderer and the tab from the browser, in either order.
func (c *claims) matchLinks() {
	c.links = slices.DeleteFunc(c.links, func(l link) bool {
		for _, t := range c.tracker.tabs {
			if t.owner == "" && t.info.OpenerID == "" && t.info.URL == l.url && t.created.Sub(l.at).Abs() < linkWindow {
				c.inherit(t, l.from)
				return true
			}
		}
		return time.Since(l.at) > linkWindow
	})
}

// inherit gives a popup to its opener's owner, if there is one.
func (c *claims) inherit(t, opener *tab) {
	switch {
	case opener.owner == "", opener.claim.Lent && (opener.closing || !c.started):
	case opener.closing:
		c.refuse(t, opener.owner)
	case errors.Is(c.claim(t, opener.owner, opener.claim.Target), ownership.ErrFull):
		c.tracker.lossesOf(opener.owner).Refused++
	}
}

// claim gives the tab to the session, or closes it if the session is full.
func (c *claims) claim(t *tab, s ownership.Session, opener ownership.Target) error {
	var room int
	if t.fresh() {
		opener = ""
	} else if c.attended[s] > 0 {
		room = signInRoom
	}
	claim, err := c.tracker.owners.Claim(s, ownership.Target(t.info.TargetID), opener, room)
	if errors.Is(err, ownership.ErrFull) {
		c.refuse(t, s)
	}
	if err == nil {
		c.tracker.watcher.watch(t, s, claim)
		c.tracker.signal()
	}
	return err
}

// refuse closes a tab that a session may not have. It gets the owner so that its popups and requests are judged too.
func (c *claims) refuse(t *tab, s ownership.Session) {
	t.owner, t.frames = s, map[protocol.FrameID]bool{protocol.FrameID(t.info.TargetID): true}
	c.tracker.closer.close(t)
}
