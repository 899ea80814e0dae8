package session

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxReason bounds the reason for a failure, which a page can choose.
const maxReason = 1000

// classify gives a code to whatever ended a call.
func (c *call) classify(err error) *fault.Error {
	switch {
	case errors.Is(err, cdp.ErrClosed):
		return fault.New(fault.BrowserLost, "the browser closed during %s", c.Action.Name).
			Advise("The next call starts a new one; use navigate_page.")
	case errors.Is(err, cdp.ErrNoTab):
		return fault.New(fault.PageNotFound, "the tab closed during %s", c.Action.Name).Advise("list_pages shows what is left.")
	case errors.Is(err, cdp.ErrCommand):
		return fault.New(fault.ActionFailed, "the browser refused: %s", text.Line(err.Error(), maxReason)).Advise("Try again.")
	}
	return fault.From(err)
}

// The worker has no error codes, so its wording is matched; a test covers each pattern.
var (
	goneElement    = regexp.MustCompile(`^Element (?:with )?uid "?([0-9_]+)"? (?:no longer exists|not found|was detached)`)
	unusable       = regexp.MustCompile(`^Failed to interact with the element with uid ([0-9_]+)\.`)
	otherPageTrace = regexp.MustCompile(`^the active performance trace is running`)
	timedOut       = regexp.MustCompile(`^(?:Timed out after|Waiting failed|[A-Za-z]+\.[A-Za-z]+ timed out)`)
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

// removed returns STALE_ELEMENT if the worker could not use an element because it
// has left the page, which the worker does not tell from one that is hidden.
func (o outcome) removed(ctx context.Context, l *link, t *tab) error {
	match := unusable.FindStringSubmatch(o.reason())
	if match == nil {
		return nil
	}
	result, _ := o.c.invoke(ctx, l, t, "evaluate_script", map[string]any{
		"pageId": o.page.id, "function": "el => el.isConnected", "args": match[1:], "waitForStableDom": false,
	})
	if !strings.Contains(result.Text, "\nfalse\n") {
		return nil
	}
	return staleElement(o.page.uids.UID(match[1]))
}

// failure returns the coded error for what the worker reported, or nil.
func (o outcome) failure() error {
	a, reason := o.c.Action, o.reason()
	if reason == "" {
		return nil
	}
	if match := goneElement.FindStringSubmatch(reason); match != nil {
		return staleElement(cmp.Or(o.page.uids.UID(match[1]), "the element"))
	}
	reason = text.Line(o.ourUIDs(reason), maxReason)
	switch {
	case !o.IsError && otherPageTrace.MatchString(reason):
		return fault.New(fault.ActionFailed, "the trace is being recorded in another of your tabs").Advise("Pass that tab as page.")
	case o.Data == nil && strings.HasPrefix(reason, "Input validation error"):
		_, problem, _ := strings.Cut(strings.TrimPrefix(reason, "Input validation error: "), ": ")
		return fault.New(fault.InvalidArguments, "%s: %s", a.Name, text.Cut(problem, 300)).Advise("%s", a.Help())
	case a.Name == "evaluate_script":
		return fault.New(fault.ActionFailed, "the script failed: %s", reason).
			Advise(`Fix it and run it again. function takes a function, such as "() => document.title".`)
	case timedOut.MatchString(reason):
		return fault.New(fault.Timeout, "%s", reason).Advise("Take a snapshot to see what the page shows.")
	default:
		return fault.New(fault.ActionFailed, "%s", reason).Advise("Check the page and the arguments, then try again.")
	}
}
