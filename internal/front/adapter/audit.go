package adapter

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/logfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// refuse answers a call that never reaches the broker, and audits it as that would have.
func (a *adapter) refuse(session, name string, reason error) *mcp.CallToolResult {
	if cfg, err := config.Salvage(a.Env, a.Dir); err == nil { // else nobody knows where the log is
		if log, err := logfile.Open(cfg.Paths.Audit()); err == nil {
			ipc.Activity{Time: time.Now(), Session: cmp.Or(session, a.session), Action: name, Outcome: string(fault.From(reason).Code)}.Audit(log)
			_ = log.Close()
		}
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
