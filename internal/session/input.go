package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/key"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// How long an action waits for its effects; see [page.Page.Act].
const brief, thorough = false, true

// openingTimeout is how long a reply waits to name a popup or a download.
const openingTimeout = 500 * time.Millisecond

// input runs an action as a user would, and says what came of it.
func input(thorough bool, do runsInTab) runner {
	return inTab(func(c *call, ctx context.Context, h *hold) (body string, err error) {
		ctx, stop := c.whileResponsive(ctx, h)
		defer stop()
		body, err = c.act(ctx, h, thorough, do)
		switch {
		case err != nil:
			return "", err
		case c.Args.Bool("includeSnapshot"):
			c.Args = action.Args{}
			tree, err := c.takeSnapshot(ctx, h)
			return body + "\n" + tree, err
		case c.last && h.reported != nil && h.Knows(h.reported.Ref) && h.cost < cheapLook && !h.Loading():
			ctx, cancel := context.WithTimeout(ctx, 5*cheapLook)
			defer cancel()
			if tree, err := h.look(ctx); err == nil {
				body += c.changes(h, snapshot.Outline(tree))
			}
		}
		return body, nil
	})
}

// whileResponsive ends the context if the page freezes.
func (c *call) whileResponsive(ctx context.Context, h *hold) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := routine.Beside(ctx, func(ctx context.Context) {
		for ticks := time.Tick(frozenAfter / 2); ; {
			select {
			case <-ticks:
				if err := c.checkAlive(ctx, h.tab); errors.Is(err, errFrozen) && !h.Loading() {
					cancel(err)
				}
			case <-ctx.Done():
				return
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		stop()
	}
}

// act runs an action and waits for what it sets off.
func (c *call) act(ctx context.Context, h *hold, thorough bool, do runsInTab) (body string, err error) {
	downloads := len(c.browser.Downloads(c.s.id))
	effects, err := h.Act(ctx, thorough, func() (err error) {
		body, err = do(c, ctx, h)
		return err
	})
	if errors.Is(err, errClosed) && body != "" {
		return body, nil // as a Close button should
	}
	if effects.Popups > 0 || effects.Failure == page.Aborted {
		c.until(ctx, openingTimeout, func(ts *tabSet) bool {
			return len(c.browser.Downloads(c.s.id)) > downloads || len(ts.notes) > 0 ||
				slices.ContainsFunc(ts.open, func(t *tab) bool { return t.told.Number == 0 && t.URL != "" })
		})
	}
	if effects.AskedForFiles && c.Action.Name == "click" {
		body += " It asks for files: use upload_file on it."
	}
	switch {
	case effects.Failure != "" && effects.Failure != page.Aborted:
		body += " The next page did not load: " + text.Line(effects.Failure, maxTitle)
	case effects.Loading:
		body += " The next page is still loading."
	case effects.Pending:
		body += " A request that it made is still under way."
	}
	return body, err
}

// until waits for a condition on the session's tabs, up to a limit.
func (c *call) until(ctx context.Context, limit time.Duration, condition func(*tabSet) bool) {
	for timeout := time.After(limit); ; {
		changed, met := c.browser.Changed(), false
		if c.inspect(func(ts *tabSet) { met = condition(ts) }); met {
			return
		}
		select {
		case <-changed:
			continue
		case <-timeout:
		case <-c.browser.Done():
		case <-ctx.Done():
		}
		return
	}
}

func (c *call) clicks() int {
	if c.Args.Bool("dblClick") {
		return 2
	}
	return 1
}

func (c *call) click(ctx context.Context, h *hold) (string, error) {
	e, err := c.element(ctx, h, c.Args["uid"])
	if err != nil {
		return "", err
	}
	return "Clicked.", h.Click(ctx, e, c.clicks())
}

func (c *call) clickAt(ctx context.Context, h *hold) (string, error) {
	x, _ := c.Args["x"].(float64)
	y, _ := c.Args["y"].(float64)
	if err := h.CheckInView(ctx, page.Point{X: x, Y: y}); err != nil {
		return "", err
	}
	return "Clicked.", h.ClickAt(ctx, page.Point{X: x, Y: y}, c.clicks())
}

func (c *call) hover(ctx context.Context, h *hold) (string, error) {
	e, err := c.element(ctx, h, c.Args["uid"])
	if err != nil {
		return "", err
	}
	return "Hovered.", h.Hover(ctx, e)
}

func (c *call) drag(ctx context.Context, h *hold) (string, error) {
	from, err := c.element(ctx, h, c.Args["from_uid"])
	if err != nil {
		return "", err
	}
	to, err := c.element(ctx, h, c.Args["to_uid"])
	if err != nil {
		return "", err
	}
	return "Dragged.", h.Drag(ctx, from, to)
}

func (c *call) scroll(ctx context.Context, h *hold) (string, error) {
	var within *page.Element
	direction := c.Args.String("direction")
	if c.Args.Has("uid") {
		e, err := c.element(ctx, h, c.Args["uid"])
		if within = &e; err != nil {
			return "", err
		}
	}
	if within == nil || c.Args.Has("amount") {
		direction = cmp.Or(direction, "down")
	}
	at, err := h.Scroll(ctx, within, direction, c.Args.Int("amount"))
	if at[1] > 0 {
		return fmt.Sprintf("Scrolled to x=%d of %d, y=%d of %d.", at[0], at[1], at[2], at[3]), err
	}
	return fmt.Sprintf("Scrolled to y=%d of %d.", at[2], at[3]), err
}

func (c *call) pressKey(ctx context.Context, h *hold) (string, error) {
	keys, _ := key.Parse(c.Args.String("key")) // the table has checked it
	return "Pressed.", h.Press(ctx, keys...)
}

func (c *call) typeText(ctx context.Context, h *hold) (string, error) {
	err := h.Type(ctx, c.Args.String("text"))
	if keys, _ := key.Parse(c.Args.String("submitKey")); keys != nil && err == nil {
		err = h.Press(ctx, keys...)
	}
	return "Typed.", err
}

func (c *call) uploadFile(ctx context.Context, h *hold) (string, error) {
	e, err := c.element(ctx, h, c.Args["uid"])
	if err != nil {
		return "", err
	}
	return "Attached.", h.Upload(ctx, e, c.Args.Strings("filePaths"))
}

func (c *call) fill(ctx context.Context, h *hold) (string, error) {
	return "Filled.", c.fillField(ctx, h, c.Args)
}

func (c *call) fillField(ctx context.Context, h *hold, field action.Args) error {
	e, err := c.element(ctx, h, field["uid"])
	if err != nil {
		return err
	}
	h.filled[e.Ref] = true
	return h.Fill(ctx, e, field.String("value"))
}

func (c *call) fillForm(ctx context.Context, h *hold) (string, error) {
	fields, _ := c.Args["elements"].([]any)
	for i, item := range fields {
		field, _ := item.(action.Args)
		if err := c.fillField(ctx, h, field); err != nil {
			if coded, ok := errors.AsType[*fault.Error](err); ok && ctx.Err() == nil {
				err = coded.At("field %d of %d; those before it are filled", i+1, len(fields))
			}
			return "", err
		}
	}
	return "Filled.", nil
}
