package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
)

// handler is how one action runs. An action with none is relayed as it is.
type handler struct {
	run func(*call, context.Context) (string, error)
	// urgent actions need no worker, and overtake a call that is stuck.
	urgent bool
}

var handlers = map[string]handler{
	"list_pages":    {run: (*call).listPages, urgent: true},
	"close_page":    {run: (*call).closePage, urgent: true},
	"handle_dialog": {run: (*call).handleDialog, urgent: true},
	"select_page":   {run: (*call).selectPage},

	"new_page":      {run: (*call).newPage},
	"navigate_page": {run: (*call).navigatePage},
	"emulate":       {run: (*call).emulate},
	"resize_page":   {run: (*call).resizePage},

	"take_snapshot":   {run: (*call).takeSnapshot},
	"take_screenshot": {run: (*call).takeScreenshot},
	"evaluate_script": {run: staged((*call).evaluateScript)},

	"get_network_request":     {run: staged((*call).relay)},
	"performance_start_trace": {run: staged(tracing((*call).relay))},
	"performance_stop_trace":  {run: staged((*call).relay)},
	"lighthouse_audit":        {run: tracing((*call).lighthouseAudit)},
	"screencast_start":        {run: (*call).screencastStart},
}

// confirmations replace what the worker says of a success, which is longer and
// repeats what was typed.
var confirmations = map[string]string{
	"click":       "Clicked.",
	"drag":        "Dragged.",
	"fill":        "Filled.",
	"fill_form":   "Filled.",
	"hover":       "Hovered.",
	"press_key":   "Pressed.",
	"type_text":   "Typed.",
	"upload_file": "Attached.",
	"wait_for":    "Found.",
}

// outcome is a successful result of the worker, in the page that it came from.
type outcome struct {
	worker.Result
	c    *call
	page *page
}

// relay runs an action that the worker does just as we offer it.
func (c *call) relay(ctx context.Context) (string, error) {
	o, err := c.perform(ctx, nil)
	if err != nil {
		return "", err
	}
	body, confirmed := confirmations[c.Action.Name]
	if !confirmed {
		return o.prose(), nil
	}
	if c.Action.Name == "fill_form" && strings.HasSuffix(o.message(), "were not filled out.") {
		body = o.ourUIDs(o.message())
	}
	if tree := o.snapshot(); tree != "" {
		body += "\n" + tree
	}
	return body, nil
}

// perform runs the call's action on its tab. adjust, which may be nil, can
// change the arguments once there is a worker.
func (c *call) perform(ctx context.Context, adjust func(Worker, action.Args)) (outcome, error) {
	t, _, err := c.tab()
	if err != nil {
		return outcome{}, err
	}
	return c.performIn(ctx, t, c.Action.Name, func(w Worker, p *page) (action.Args, error) {
		if adjust != nil {
			adjust(w, c.Args)
		}
		return c.Args, c.Action.Rewrite(c.Args, func(kind action.Kind, value string) (string, error) {
			if kind != action.Element {
				return value, nil
			}
			return c.element(p, value)
		})
	})
}

// performIn runs one of the worker's tools in a tab.
func (c *call) performIn(ctx context.Context, t *tab, tool string, arguments func(Worker, *page) (action.Args, error)) (outcome, error) {
	l, p, err := c.prepare(ctx, t)
	if err != nil {
		return outcome{}, err
	}
	args, err := arguments(l.worker, p)
	if err != nil {
		return outcome{}, err
	}
	args = maps.Clone(args)
	delete(args, "page")
	args["pageId"] = p.id
	result, err := c.invoke(ctx, l, t, tool, args)
	if errors.Is(err, errHeldUp) && c.Action.Class != action.Writes {
		err = cmp.Or(c.blocked(t), err) // there is no result to return
	}
	if err != nil {
		return outcome{}, err
	}
	o := outcome{Result: result, c: c, page: p}
	if err := cmp.Or(o.removed(ctx, l, t), o.failure()); err != nil {
		return o, err
	}
	l.noteRecording(tool, args)
	return o, nil
}

// element returns the worker's ID for a uid.
func (c *call) element(p *page, uid string) (id string, err error) {
	if id = p.uids.ID(uid); id != "" {
		return id, nil
	}
	err = staleElement(uid)
	c.inspect(func(*tabSet) {
		if c.s.link == nil {
			return
		}
		for number, other := range c.s.link.pages {
			if other.uids.ID(uid) != "" {
				err = fault.New(fault.StaleElement, "%s is not in this tab but in %s", uid, handle(number)).
					Advise("Pass page %q, or take a snapshot of this tab.", handle(number))
			}
		}
	})
	return "", err
}

func staleElement(uid string) error {
	return fault.New(fault.StaleElement, "%s is not on the page now", uid).Advise("Take a new snapshot and use a uid from it.")
}

func (o outcome) message() string {
	message, _ := o.Data["message"].(string)
	return message
}

// snapshot renders the tree that came with the result, if one did.
func (o outcome) snapshot() string {
	root, ok := o.Data["snapshot"].(map[string]any)
	if !ok {
		return ""
	}
	s := o.c.s
	s.mu.Lock()
	issued := s.elements
	s.mu.Unlock()
	tree := o.page.uids.Render(root, &issued)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.elements = issued
	return tree
}

var (
	// After its message the worker repeats what our news has, or the model set itself.
	reminders = regexp.MustCompile(`^(?:\n?(?:Emulating |Default navigation timeout |Page navigated to )[^\n]*)*`)
	workerUID = regexp.MustCompile(`\b(uid(?:=| |: "| "))([0-9]+_[0-9]+)`)
	// The other actions that return prose quote the page's own data, which stays as it is.
	namesElements = map[string]bool{"get_css_styles": true, "get_console_message": true}
)

// prose returns the worker's text, for the actions whose reports it writes.
func (o outcome) prose() string {
	rest := reminders.ReplaceAllString(strings.TrimPrefix(o.Text, o.message()), "")
	prose := strings.TrimSpace(o.message() + rest)
	if namesElements[o.c.Action.Name] {
		prose = o.ourUIDs(prose)
	}
	return prose
}

func (o outcome) ourUIDs(s string) string {
	return workerUID.ReplaceAllStringFunc(s, func(match string) string {
		parts := workerUID.FindStringSubmatch(match)
		return parts[1] + cmp.Or(o.page.uids.UID(parts[2]), "?")
	})
}
