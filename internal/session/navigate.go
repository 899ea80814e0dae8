package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func (c *call) navigatePage(ctx context.Context) (string, error) {
	var none bool
	c.inspect(func(ts *tabSet) { none = len(ts.open) == 0 })
	if none && c.Args.Has("url") && !c.Args.Has("page") {
		t, err := c.open(ctx)
		if err != nil {
			return "", err
		}
		c.choose(t)
		return c.navigate(ctx, t)
	}
	t, state, err := c.tab()
	if err == nil {
		err = c.blocked(t)
	}
	if err != nil {
		return "", err
	}
	if state.Crashed {
		c.inspect(func(ts *tabSet) { ts.note("%s had crashed.", handle(t.Number)) })
		_ = c.revive(ctx)
		if c.Args.String("type") == "reload" {
			c.Args["type"], c.Args["url"] = "url", state.URL
		}
	}
	return c.navigate(ctx, t)
}

func (c *call) newPage(ctx context.Context) (string, error) {
	t, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	body, err := c.navigate(ctx, t)
	if err != nil && !errors.Is(err, errHeldUp) && !errors.Is(err, page.ErrStillLoading) {
		_, _ = c.close(ctx, c.state(t)) // it holds nothing, and would count against the limit
		return "", err
	}
	c.choose(t)
	return body, err
}

func (c *call) choose(t *tab) {
	c.inspect(func(ts *tabSet) {
		if ts.find(t.Number) != nil {
			ts.selected = t.Number
		}
	})
}

func (c *call) state(t *tab) (state cdp.Tab) {
	c.inspect(func(*tabSet) { state = t.Tab })
	return state
}

var errStayed = fault.New(fault.NavigationFailed, "the page asked whether to leave, and was told to stay").Advise("Leave out handleBeforeUnload to go anyway.")

func (c *call) navigate(ctx context.Context, t *tab) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var stayed atomic.Bool
	c.dialogs.answer = func(d *cdp.Dialog) (accept bool, _ string, ok bool) {
		accept, ok = c.Args.String("handleBeforeUnload") != "dismiss", d.Type == "beforeunload"
		if ok && !accept {
			stayed.Store(true)
			time.AfterFunc(patience, func() { cancel(errStayed) }) // a reload would wait on
		}
		return accept, "", ok
	}
	return c.within(ctx, t, func(c *call, ctx context.Context, h *hold) (string, error) {
		downloads := len(c.browser.Downloads(c.s.id))
		arrival, err := h.Navigate(ctx, page.Navigation{
			Kind: c.Args.String("type"), URL: c.Args.String("url"), IgnoreCache: c.Args.Bool("ignoreCache"),
			InitScript: c.Args.String("initScript"), Timeout: c.timeout(page.ArrivalTimeout), Allows: c.guard.Allows,
		})
		switch {
		case stayed.Load():
			return "", errStayed
		case err != nil:
			c.inspect(func(ts *tabSet) {
				if ts.denied != nil && strings.Contains(err.Error(), "ERR_BLOCKED_BY_CLIENT") { // by a redirect
					err = ts.denied
				}
			})
			return "", err
		case arrival.Download:
			c.until(ctx, openingTimeout, func(*tabSet) bool { return len(c.browser.Downloads(c.s.id)) > downloads })
			return "That is a file to download, so the tab stays where it was.", nil
		case arrival.Status >= 400:
			return fmt.Sprintf("%s [HTTP %d]", c.describe(ctx, t), arrival.Status), nil
		}
		return c.describe(ctx, t), nil
	})
}
