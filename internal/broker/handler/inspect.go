package handler

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/source"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// maxSourceFile is above any that a person writes.
const maxSourceFile = 2 << 20

func init() { Register(action.Inspect, inTab(inspectElement)) }

func inspectElement(ctx context.Context, env *Env, t *tab.Tab, args action.InspectArgs) (reply.Result, error) {
	e, err := env.locate(ctx, t, args.Element)
	if err != nil {
		return nil, err
	}
	finder := env.finder(t)
	found, err := sourceOf(ctx, finder, e)
	if err == nil {
		found.Rules, found.MoreRules, err = finder.Styles(ctx, t.Page, e.Doc.Element(found.Node.ID, e.UID))
	}
	return found, err
}

// sourceOf is an inspection without the styles.
func sourceOf(ctx context.Context, finder source.Finder, e tab.Element) (found reply.Inspected, err error) {
	found.UID = e.UID
	if found.Outline, err = source.OutlineOf(ctx, e.Element); err == nil {
		found.Uses, found.Listeners, err = finder.Code(ctx, e.Doc.Element(found.Node.ID, e.UID))
	}
	return found, err
}

// finder opens a file that a page names only as the session could itself.
func (env *Env) finder(t *tab.Tab) source.Finder {
	read := func(path string) (string, bool) {
		path, err := env.Guard.Input(path)
		if err != nil {
			return "", false
		}
		content, err := new(mockFiles{env, maxSourceFile}).read(path, maxSourceFile)
		return string(content), err == nil
	}
	return source.Finder{
		Log: t.Capture, Load: mapLoader(env.Guard, t), Read: read,
		Project: config.Canonical(env.Guard.Project()), Server: env.Tabs.Servers.Dir(t.State().URL),
	}
}
