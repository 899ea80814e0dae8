package handler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// testElement is the part of a wait that is about an element, or about how many there are.
func (w *wait) testElement(ctx context.Context) (unmet, error) {
	state := cmp.Or(w.args.State, "visible")
	absent := state == "hidden" || w.args.Count != nil && *w.args.Count == 0
	found, err := w.Tree.Search(ctx, w.locator, w.late && !absent && !w.large)
	if fault.Has(err, fault.StaleElement) && absent && w.Tree.Issued(w.locator.UID) {
		return unmet{}, nil
	} else if err != nil {
		return unmet{}, err
	}
	w.view = found.View
	nodes := w.locator.Pick(found.Nodes)
	w.matches = nodes
	var shown []*snapshot.Node
	var conditions []*read.Condition
	for i, c := range read.Conditions(ctx, w.Page.Elements(nodes)) {
		// A styled box hides its input, which is checked or not all the same.
		if c != nil && (c.Visible && !found.Unseen || strings.HasSuffix(state, "checked") && w.args.Count == nil) {
			shown, conditions = append(shown, nodes[i]), append(conditions, c)
		} else if c == nil && w.locator.UID != "" && !absent {
			return unmet{}, page.Stale(w.locator.UID)
		}
	}
	list := func() string {
		if found.Nodes = shown; !w.late {
			return ""
		}
		return w.Tree.List(ctx, found)
	}

	switch wrong := slices.IndexFunc(conditions, func(c *read.Condition) bool { return w.differs(state, c) != "" }); {
	case state == "hidden" && shown != nil:
		return unmet{wanted: fmt.Sprint(w.locator, " was not hidden"), advice: "It shows:" + list()}, nil
	case state == "hidden":
		return unmet{}, nil
	case w.args.Count != nil:
		fitting := len(slices.DeleteFunc(slices.Clone(conditions), func(c *read.Condition) bool { return w.differs(state, c) != "" }))
		if fitting == *w.args.Count {
			return unmet{}, nil
		}
		return unmet{fmt.Sprintf("there were not %d of %v", *w.args.Count, w.locator), fmt.Sprint("there are ", fitting), strings.TrimSuffix("These show:"+list(), "These show:")}, nil
	case shown == nil && nodes != nil:
		return unmet{wanted: fmt.Sprint(w.locator, " did not show"), instead: "it is hidden, or behind a modal"}, nil
	case shown == nil && w.late && found.Nodes == nil:
		return unmet{wanted: fmt.Sprintf("no %v appeared", found.Of), advice: w.Tree.Nearest(ctx, found)}, nil
	case shown == nil:
		return unmet{wanted: fmt.Sprintf("no %v appeared", found.Of), instead: fmt.Sprintf("only %d match", len(found.Nodes))}, nil
	case len(shown) > 1 && (state != "visible" || w.args.Value != nil):
		w.late = true
		return unmet{}, fault.New(fault.AmbiguousTarget, "%d elements match %v", len(shown), w.locator).Advise("Add within, nth (from 0) or count:%s", list())
	case wrong >= 0:
		return unmet{wanted: fmt.Sprint(w.locator, " did not become as asked"), instead: w.differs(state, conditions[wrong])}, nil
	}
	return unmet{}, nil
}

// differs says how an element is not as the wait wants it, or returns "".
func (w *wait) differs(state string, c *read.Condition) string {
	ticked := map[string]string{"true": "checked", "false": "unchecked", "mixed": "partly checked"}[c.Value]
	switch {
	case state == "enabled" && c.Disabled:
		return "it is disabled"
	case state == "disabled" && !c.Disabled:
		return "it is enabled"
	case strings.HasSuffix(state, "checked") && c.Kind != "toggle":
		return "it is no box to tick"
	case strings.HasSuffix(state, "checked") && ticked != state:
		return "it is " + ticked
	case w.args.Value == nil || c.Value == *w.args.Value:
		return ""
	case c.Secret:
		return "it holds another value"
	}
	return "it holds " + text.Quote(c.Value, maxQuoted)
}
