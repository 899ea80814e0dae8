package handler

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
)

// TellPointings adds to the reply what the person has pointed at since the last one.
func (env *Env) TellPointings(ctx context.Context) {
	for _, p := range env.Tabs.TakePointings() {
		result := reply.Pointed{Tab: reply.Handle(p.In.Number), Note: p.Note}
		for _, picked := range p.Elements {
			result.Gone = append(result.Gone, picked.Words)
		}
		if t, err := env.Tabs.Pick(result.Tab.String(), false); err == nil && t.State().Loads == p.In.Loads {
			_ = t.Do(ctx, tab.Options{}, func(ctx context.Context) error { // failing that, the words will do
				result = env.pointed(ctx, t, p.Picks)
				return nil
			})
		}
		if env.Guard.Allows(p.In.URL) != nil {
			result.Elements, result.Gone = nil, nil
		}
		env.Tabs.Note(reply.Note(result.String()))
	}
}

// pointed gives each of the picks in a tab's present document its uid and its source.
func (env *Env) pointed(ctx context.Context, t *tab.Tab, picks takeover.Picks) reply.Pointed {
	result, finder := reply.Pointed{Tab: t.Handle, Note: picks.Note}, env.finder(t)
	for _, picked := range picks.Elements {
		var found reply.Inspected
		e, err := t.Tree.Adopt(t.Page.Document(), picked.Node.ID)
		if err == nil {
			found, err = sourceOf(ctx, finder, e)
		}
		if err != nil {
			result.Gone = append(result.Gone, picked.Words)
		} else {
			result.Elements = append(result.Elements, found)
		}
	}
	return result
}
