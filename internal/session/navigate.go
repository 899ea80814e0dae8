package session

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// The worker reports a failed navigation as a success that says this.
var unableToNavigate = regexp.MustCompile(`^Unable to [^:]*: (.*)\.`)

func (c *call) checkURL() error {
	if url := c.Args.String("url"); url != "" && !cdp.Navigable(url) {
		return fault.New(fault.URLDenied, "%s is not a web page", text.Quote(url, maxURL)).
			Advise("Only http, https, file, data and blob addresses and about:blank can be opened.")
	}
	return nil
}

func (c *call) navigatePage(ctx context.Context) (string, error) {
	if err := c.checkURL(); err != nil {
		return "", err
	}
	var none bool
	c.inspect(func(ts *tabSet) { none = len(ts.open) == 0 })
	if none && c.Args.Has("url") && !c.Args.Has("page") {
		t, err := c.open(ctx)
		if err != nil {
			return "", err
		}
		c.choose(t)
		return c.navigate(ctx, t, c.Args)
	}
	t, _, err := c.tab()
	if err != nil {
		return "", err
	}
	return c.navigate(ctx, t, c.Args)
}

func (c *call) newPage(ctx context.Context) (string, error) {
	if err := c.checkURL(); err != nil {
		return "", err
	}
	t, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	args := action.Args{"url": c.Args["url"]}
	if c.Args.Has("timeout") {
		args["timeout"] = c.Args["timeout"]
	}
	body, err := c.navigate(ctx, t, args)
	if err != nil && !errors.Is(err, errHeldUp) && !errors.Is(err, errStillLoading) {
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

var errStillLoading = fault.New(fault.NavigationFailed, "the page appeared but did not finish loading in time").
	Advise("It may be usable: take a snapshot. A larger timeout waits longer.")

func (c *call) navigate(ctx context.Context, t *tab, args action.Args) (string, error) {
	before := c.state(t)
	if before.Crashed {
		c.inspect(func(ts *tabSet) { ts.note("%s had crashed.", handle(t.Number)) })
		_ = c.revive(ctx)
		if args.String("type") == "reload" {
			args = action.Args{"url": before.URL}
		}
	} else if before.Loading {
		_ = c.browser.StopLoading(ctx, c.s.id, before.Target)
	}
	o, err := c.performIn(ctx, t, "navigate_page", func(Worker, *page) (action.Args, error) { return args, nil })
	if match := unableToNavigate.FindStringSubmatch(o.message()); err == nil && match != nil {
		err = navigationFailure(match[1], o.message(), c.state(t).Loads > before.Loads)
	}
	if err == nil {
		return c.describe(ctx, t), nil
	}
	if !errors.Is(err, errHeldUp) && !fault.Has(err, fault.DialogOpen) && c.state(t).Loads == before.Loads {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_ = c.browser.StopLoading(stopping, c.s.id, before.Target)
	}
	return "", err
}

func navigationFailure(reason, message string, committed bool) error {
	switch slow := strings.HasPrefix(reason, "Navigation timeout"); {
	case slow && committed:
		return errStillLoading
	case slow:
		return fault.New(fault.NavigationFailed, "the server did not answer in time").Advise("Check that it is running. A larger timeout waits longer.")
	case strings.HasSuffix(message, "Dismissed a beforeunload dialog."):
		return fault.New(fault.NavigationFailed, "the page asked whether to leave, and was told to stay").Advise("Leave out handleBeforeUnload to go anyway.")
	case strings.Contains(reason, "History entry"):
		return fault.New(fault.NavigationFailed, "the tab's history ends here").Advise("Give a url instead.")
	default:
		return fault.New(fault.NavigationFailed, "%s", text.Line(reason, maxReason)).Advise("Check the address, and that its server is running.")
	}
}
