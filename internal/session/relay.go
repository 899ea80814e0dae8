package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
)

// stallTimeout is far above what a tool that records nothing takes.
const stallTimeout = time.Minute

var slowTools = regexp.MustCompile(`^(performance_|lighthouse_|take_heapsnapshot|screencast_stop)`)

// outcome is a result of the worker.
type outcome struct {
	worker.Result
	// uids translates the worker's ID for the element that it was lent.
	uids map[string]string
}

// relay runs an action that the worker does just as we offer it.
func (c *call) relay(ctx context.Context) (string, error) {
	o, err := c.perform(ctx, c.Action.Name, func(*hold) action.Args { return c.Args })
	if !c.limits.ShowSecrets {
		o.Text = o.redact(o.Text + "\n")
	}
	return o.prose(c.Action), err
}

// ready returns the call's tab, held, with the worker caught up on it.
func (c *call) ready(ctx context.Context) (*hold, error) {
	t, _, err := c.tab()
	if err == nil {
		err = cmp.Or(c.checkPlace(t), c.checkAlive(ctx, t))
	}
	if err != nil {
		return nil, err
	}
	h, err := c.take(ctx, t)
	if state := c.state(t); err == nil && h.dialogs != state.Dialogs {
		// Listing pages makes it ask the view, and so hear that the dialogs have closed.
		h.dialogs = state.Dialogs
		_, err = c.lookUp(ctx, h, state.Target)
	}
	return h, c.unlessBlocked(t, err)
}

// perform runs one of the worker's tools in the call's tab.
func (c *call) perform(ctx context.Context, tool string, arguments func(*hold) action.Args) (o outcome, err error) {
	h, err := c.ready(ctx)
	if err != nil {
		return o, err
	}
	if !slowTools.MatchString(tool) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, stallTimeout, errStalled)
		defer cancel()
	}
	args := action.Args{"pageId": h.id}
	maps.Copy(args, arguments(h))
	delete(args, "page")
	if args.Has("uid") {
		var uid string
		if args["uid"], uid, err = c.lend(ctx, h, args["uid"]); err != nil {
			return o, c.unlessBlocked(h.tab, err)
		}
		o.uids = map[string]string{args.String("uid"): uid}
	}
	if o.Result, err = c.invoke(ctx, h, tool, args); err != nil {
		return o, c.unlessBlocked(h.tab, err)
	}
	if err = o.failure(c.Action); err == nil {
		h.link.noteRecording(tool, args)
	}
	return o, err
}

// lend returns the worker's ID for one of our elements, which it knows only from
// its own snapshots.
func (c *call) lend(ctx context.Context, h *hold, given any) (id, uid string, err error) {
	defer h.Rest()
	mark, undo := rand.Text(), func() {}
	err = c.watch(ctx, h, func(ctx context.Context) error {
		e, err := c.element(ctx, h, given)
		if err != nil {
			return err
		}
		// The worker would look its number up in the main frame, where it may be another element's.
		if c.Action.Name == "get_css_styles" && h.CrossSite(e) {
			return fault.New(fault.ActionFailed, "the rules of an element in a cross-site frame cannot be read").
				Advise(`Use evaluate_script with it in args, and "el => getComputedStyle(el).color".`)
		}
		uid = e.UID
		undo, err = h.Mark(ctx, e, mark)
		return err
	})
	defer undo()
	if err != nil {
		return "", "", err
	}
	result, err := c.invoke(ctx, h, "take_snapshot", map[string]any{"pageId": h.id, "verbose": true})
	if id = marked(result.Data["snapshot"], mark); id == "" && err == nil {
		err = fault.New(fault.ActionFailed, "%s is hidden", uid).Advise("Use an element that a snapshot shows now.")
	}
	return id, uid, err
}

func marked(node any, mark string) (id string) {
	fields, _ := node.(map[string]any)
	if fields["keyshortcuts"] == mark {
		id, _ = fields["id"].(string)
	}
	children, _ := fields["children"].([]any)
	for _, child := range children {
		id = cmp.Or(id, marked(child, mark))
	}
	return id
}

func (o outcome) message() string {
	message, _ := o.Data["message"].(string)
	return message
}

var (
	// After its message the worker repeats what our news has, or the model set itself.
	reminders = regexp.MustCompile(`^(?:\n?(?:Emulating |Default navigation timeout |Page navigated to )[^\n]*)*`)
	// A list that fits on one page needs no title or count.
	listHeading = regexp.MustCompile(`^## (?:Console messages|Network requests)\n(?:Showing \d+-\d+ of \d+ \(Page 1 of 1\)\.\n)?`)
	workerUID   = regexp.MustCompile(`\b(uid(?:=| |: "| "))([0-9]+_[0-9]+)`)
	// The other actions that return prose quote the page's own data, which stays as it is.
	namesElements = map[string]bool{"get_css_styles": true, "get_console_message": true}
)

// prose returns the worker's text, for the actions whose reports it writes.
func (o outcome) prose(a *action.Action) string {
	rest := reminders.ReplaceAllString(strings.TrimPrefix(o.Text, o.message()), "")
	prose := listHeading.ReplaceAllString(strings.TrimSpace(o.message()+rest), "")
	if namesElements[a.Name] {
		prose = o.ourUIDs(prose)
	}
	return prose
}

func (o outcome) ourUIDs(s string) string {
	return workerUID.ReplaceAllStringFunc(s, func(match string) string {
		parts := workerUID.FindStringSubmatch(match)
		return parts[1] + cmp.Or(o.uids[parts[2]], "?")
	})
}
