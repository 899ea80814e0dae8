package page

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Condition is what can be waited for in an element.
type Condition struct {
	Visible  bool `json:"visible"`
	Disabled bool `json:"disabled"`
	// Kind is "toggle" for what can be checked, whose value is then "true", "false" or "mixed".
	Kind string `json:"kind"`
	// Value is a control's, or else the element's text.
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
}

// Conditions reads some elements. One that has gone gives nil.
func (p *Page) Conditions(ctx context.Context, elements []Element) []*Condition {
	return onEach[Condition](ctx, p, elements, "conditionOf")
}

// Test runs a function or an expression in the page's own world. If that is not true, it returns
// what it is or throws. Only a script that cannot be parsed is an error.
func (p *Page) Test(ctx context.Context, source string) (instead string, err error) {
	r, err := p.evaluate(ctx, `(async () => { try {
		const given = (`+"\n"+strings.TrimRight(source, "; \t\r\n")+"\n"+`), value = await (typeof given === "function" ? given() : given);
		return value ? "" : value === "" ? "it gave an empty string" : "it gave " + value;
	} catch (error) { return "it threw " + error } })()`)
	switch {
	case refused(err):
		return "the page was on its way out", nil
	case err != nil:
		return "", err
	case r.ExceptionDetails != nil:
		return "", fault.New(fault.InvalidArguments, "function: %s", thrown(r.ExceptionDetails)).Advise(`Give a function or an expression, such as "() => window.ready".`)
	}
	_ = jsonv2.Unmarshal(r.Result.Value, &instead, lenient) // it is a string
	return text.Line(instead, maxHeld), nil
}

// Transparent reports whether there are some nodes, and nothing of them can be seen for their opacity. A snapshot
// keeps such controls, which may show when the mouse comes.
func (p *Page) Transparent(ctx context.Context, nodes []*snapshot.Node) bool {
	const enough = 50 // to have one that shows
	all := onEach[bool](ctx, p, p.Elements(nodes[:min(len(nodes), enough)]), "isTransparent")
	return len(all) > 0 && !slices.ContainsFunc(all, func(transparent *bool) bool { return transparent == nil || !*transparent })
}
