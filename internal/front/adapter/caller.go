package adapter

import (
	"cmp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

const (
	// OpenCode 1's plugin puts the session in the arguments; OpenCode 2 sends it in _meta.
	sessionArgument = "_session"
	sessionMeta     = "ai.opencode/sessionID"
	// deniedArgument is the plugin's list of what OpenCode's rules keep from the calling agent.
	deniedArgument = "_denied"
)

// identify begins a call's request with whose it is, and what its client does not let that agent do.
func (a *adapter) identify(meta mcp.Meta, arguments any) (ipc.Request, error) {
	injected, denied := a.takeInjected(arguments)
	named, _ := meta[sessionMeta].(string)
	thread, readOnly := a.codexCaller(meta)
	claudeCall, _ := meta[claudeCallID].(string)

	session := cmp.Or(named, injected)
	if session == "" && a.Routed {
		return ipc.Request{}, fault.New(fault.SessionRequired, "the call names no session").
			Advise("This server was started with --routed, which is for the OpenCode plugin. Load the plugin, or leave out the flag.")
	}
	session = cmp.Or(session, ipc.Subsession(a.session, cmp.Or(thread, a.agents.find(claudeCall))))
	if err := ipc.CheckSession(session); err != nil {
		return ipc.Request{}, err
	}
	return ipc.Request{
		Op: ipc.OpCall, Session: session,
		NoEdits:   readOnly || slices.Contains(denied, "edits"),
		NoScripts: slices.Contains(denied, "scripts"),
	}, nil
}

// takeInjected takes the plugin's arguments out of a call's. It looks at a real object only: one inside a string is the model's.
// With no plugin they stay, and are refused as unknown.
func (a *adapter) takeInjected(arguments any) (session string, denied []any) {
	fields, ok := arguments.(map[string]any)
	if !ok || !a.Routed {
		return "", nil
	}
	session, _ = fields[sessionArgument].(string)
	denied, _ = fields[deniedArgument].([]any)
	delete(fields, sessionArgument)
	delete(fields, deniedArgument)
	return session, denied
}
