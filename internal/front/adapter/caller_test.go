package adapter

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestWhoseACallIsAndWhatItMayNotDo(t *testing.T) {
	type fields = map[string]any
	type caller struct {
		session            string
		noEdits, noScripts bool
		// left counts the arguments that go on to be checked.
		left int
	}
	turn := func(sandbox string) mcp.Meta {
		return mcp.Meta{codexTurn: fields{"thread_id": "t", "sandbox_mode": sandbox}}
	}
	for name, c := range map[string]struct {
		routed    bool
		meta      mcp.Meta
		arguments fields
		want      caller
	}{
		"a plain client":          {want: caller{session: "own"}},
		"a model naming another":  {arguments: fields{"_session": "x"}, want: caller{session: "own", left: 1}},
		"a subagent's call":       {meta: mcp.Meta{claudeCallID: "hooked"}, want: caller{session: "own.sub"}},
		"a call with no hook":     {meta: mcp.Meta{claudeCallID: "other"}, want: caller{session: "own"}},
		"a thread":                {meta: turn("workspace-write"), want: caller{session: "own.t"}},
		"a read-only thread":      {meta: turn("read-only"), arguments: fields{"_denied": []any{}}, want: caller{"own.t", true, false, 1}},
		"metadata of a new shape": {meta: mcp.Meta{codexTurn: "?"}, want: caller{session: "own"}},

		"no edits":   {true, nil, fields{"_session": "s", "_denied": []any{fields{}, "edits"}}, caller{"s", true, false, 0}},
		"no scripts": {true, mcp.Meta{sessionMeta: "m"}, fields{"_session": "s", "_denied": []any{"scripts"}}, caller{"m", false, true, 0}},
	} {
		a := &adapter{Options: Options{Routed: c.routed}, session: "own"}
		a.agents.note("hooked", "sub")
		call, err := a.identify(c.meta, c.arguments)
		if got := (caller{call.Session, call.NoEdits, call.NoScripts, len(c.arguments)}); err != nil || got != c.want {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
