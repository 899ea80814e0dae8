package tab

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
)

// maxPortCookies bounds what is remembered of the cookies of apps on ports of their own.
const maxPortCookies = 2000

// portCookies notices when the app on one port of a host replaces another's cookie in the shared jar. One serves all of a
// browser's tabs. Its lock is taken alone.
type portCookies struct {
	mu   sync.Mutex
	last map[cookieKey]portCookie
}

type cookieKey struct{ domain, path, name string }

type portCookie struct {
	value   string
	port    int64
	expires float64
	secure  bool
	// user is the last tab that showed that port while the cookie was its own, or nil.
	user *Tab
}

// portOf returns 0 for an address that names none.
func portOf(address string) (port int64) {
	if u, err := url.Parse(address); err == nil {
		port, _ = strconv.ParseInt(u.Port(), 10, 64)
	}
	return port
}

// look compares a tab's cookies with how they were last seen, if it has had a response since its last look.
func (p *portCookies) look(ctx context.Context, t *Tab) {
	state := t.State()
	own := portOf(state.URL)
	if own == 0 || state.Context != "" || state.Dialog != nil || !t.answered.Swap(false) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, openingTimeout)
	defer cancel()
	cookies, err := t.Page.Main().Cookies(ctx, state.URL)
	if err != nil { // a reply can do without
		return
	}
	for _, c := range cookies {
		if was := p.swap(c, t, own); was.port != 0 && was.port != c.SourcePort && was.value != c.Value {
			was.tell(t, reply.CookieTaken(c.Name, was.port, c.SourcePort))
		}
	}
	for name, was := range p.takeGone(state.URL, cookies) {
		if was.port != own {
			was.tell(t, reply.CookieGone(name, was.port, own))
		}
	}
}

// tell gives a note to the tab that has noticed, and to the cookie's user, if the cookie's port is still in use.
func (c portCookie) tell(t *Tab, note reply.Note) {
	shows := func(other cdp.Tab) bool { return portOf(other.URL) == c.port }
	inUse := c.user != nil && shows(c.user.State())
	if inUse && c.user.set != t.set {
		c.user.tellOnce(note)
	}
	if inUse || slices.ContainsFunc(t.browser.Unowned(), shows) {
		t.tellOnce(note)
	}
}

// takeGone forgets the cookies for all of an address's host that it no longer has. It returns those that had not expired.
func (p *portCookies) takeGone(address string, present []*network.Cookie) map[string]portCookie {
	u, _ := url.Parse(address) // it has a port
	p.mu.Lock()
	defer p.mu.Unlock()
	gone := map[string]portCookie{}
	for key, was := range p.last {
		same := func(c *network.Cookie) bool { return c.Name == key.name }
		if key.domain != u.Hostname() || key.path != "/" || was.secure && u.Scheme != "https" || slices.ContainsFunc(present, same) {
			continue
		}
		if delete(p.last, key); was.expires <= 0 || was.expires > float64(time.Now().Unix()+1) {
			gone[key.name] = was
		}
	}
	return gone
}

func (p *portCookies) swap(c *network.Cookie, t *Tab, own int64) (was portCookie) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil || len(p.last) > maxPortCookies {
		p.last = map[cookieKey]portCookie{}
	}
	key, now := cookieKey{c.Domain, c.Path, c.Name}, portCookie{value: c.Value, port: c.SourcePort, expires: c.Expires, secure: c.Secure}
	if was = p.last[key]; own == now.port {
		now.user = t
	} else if was.port == now.port {
		now.user = was.user
	}
	p.last[key] = now
	return was
}

func (t *Tab) tellOnce(note reply.Note) {
	if _, told := t.told.LoadOrStore(note, true); !told {
		t.set.Note(note)
	}
}
