package session

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxReason bounds the reason for a failure, which a page can choose.
const maxReason = 1000

// classify gives a code to whatever ended a step.
func (c *call) classify(ctx context.Context, err error) *fault.Error {
	switch {
	case errors.Is(err, cdp.ErrClosed):
		return fault.New(fault.BrowserLost, "the browser closed during %s", c.Action.Name).
			Advise("The next call starts a new one; use navigate_page.")
	case errors.Is(err, cdp.ErrNoTab):
		return errClosed
	case errors.Is(err, cdp.ErrCommand):
		return fault.New(fault.ActionFailed, "the browser refused: %s", text.Line(err.Error(), maxReason)).Advise("Try again.")
	case (errors.Is(err, errFrozen) || errors.Is(err, context.DeadlineExceeded)) && c.browser != nil && c.browserSilent(ctx):
		return fault.New(fault.Timeout, "the browser does not answer").
			Advise("The action may yet take effect. If the browser stays stuck, `opencode-browser stop --force` ends it.")
	}
	return fault.From(err)
}

func (c *call) browserSilent(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stuckIfSilent)
	defer cancel()
	return errors.Is(c.browser.RefreshTitles(ctx), context.DeadlineExceeded)
}

// The worker has no error codes, so its wording is matched.
var (
	otherPageTrace = regexp.MustCompile(`^the active performance trace is running`)
	timedOut       = regexp.MustCompile(`^(?:Timed out after|[A-Za-z]+\.[A-Za-z]+ timed out)`)
)

// reason returns why the worker failed, which it does not always flag, or "".
func (o outcome) reason() string {
	if o.IsError {
		reason, _ := o.Data["errorMessage"].(string)
		return cmp.Or(reason, o.Text)
	}
	if reason, ok := strings.CutPrefix(o.message(), "Error: "); ok {
		return reason
	}
	if strings.HasPrefix(o.message(), "No recorded traces") {
		return o.message()
	}
	reason, _ := o.Data["error"].(string)
	return reason
}

// failure returns the coded error for what the worker reported, or nil.
func (o outcome) failure(a *action.Action) error {
	switch reason := text.Line(o.ourUIDs(o.reason()), maxReason); {
	case reason == "":
		return nil
	case !o.IsError && otherPageTrace.MatchString(reason):
		return fault.New(fault.ActionFailed, "the trace is being recorded in another of your tabs").Advise("Pass that tab as page.")
	case o.Data == nil && strings.HasPrefix(reason, "Input validation error"):
		_, problem, _ := strings.Cut(strings.TrimPrefix(reason, "Input validation error: "), ": ")
		return fault.New(fault.InvalidArguments, "%s: %s", a.Name, text.Cut(problem, 300)).Advise("%s", a.Help())
	case timedOut.MatchString(reason):
		return fault.New(fault.Timeout, "%s", reason).Advise("Try again when the page is less busy.")
	default:
		return fault.New(fault.ActionFailed, "%s", reason).Advise("Check the page and the arguments, then try again.")
	}
}
