package adapter

import (
	"cmp"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// refuse answers a call that never reaches the broker, and records it as that would have. It keeps no message,
// which may repeat the call's own words.
func (a *adapter) refuse(session, name string, reason error) *mcp.CallToolResult {
	if cfg, err := config.Salvage(a.Env, a.Dir); err == nil && cfg.Limits.History > 0 { // else nobody knows where the journal is
		j, _ := a.journals.LoadOrStore(cfg.Paths.Journal(), journal.Open(cfg.Paths.Journal()))
		log := j.(*journal.Journal).Log(cmp.Or(session, a.session))
		log.Keep(cfg.Limits.History)
		log.Add(journal.Entry{Record: journal.Record{By: journal.Agent, Action: name, Outcome: string(fault.From(reason).Code)}})
	}
	return failure(reason)
}

// actionOf returns the first action that a call names, or "". Only one that exists is given, since no log holds a model's own words.
func actionOf(request *mcp.CallToolRequest) string {
	type step struct{ Action string }
	var given struct {
		step
		Steps []step
	}
	_ = json.Unmarshal(request.Params.Arguments, &given) // it may be anything
	for _, s := range append([]step{{request.Params.Name}, given.step}, given.Steps...) {
		if known, err := action.Find(s.Action); err == nil {
			return known.Name
		}
	}
	return ""
}
