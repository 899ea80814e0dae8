package adapter

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Codex's threads share a connection. Each call names its thread. If a server offers the lease extension,
// a call also names the thread's lease on the connection, and Codex releases that when the thread ends.
const (
	codexTurn      = "x-codex-turn-metadata"
	codexLease     = "codex/connectionLease"
	leaseExtension = "codex/connection-lease"
)

type leaseParams struct {
	mcp.ParamsBase
	LeaseID string `json:"leaseId"`
}

type leaseResult struct{ mcp.ResultBase }

func (a *adapter) answerLeases(server *mcp.Server) error {
	open := func(context.Context, *mcp.ServerSession, *leaseParams) (*leaseResult, error) {
		return new(leaseResult), nil
	}
	release := func(ctx context.Context, _ *mcp.ServerSession, params *leaseParams) (*leaseResult, error) {
		if params != nil {
			a.end(ctx, a.agents.find(params.LeaseID))
		}
		return new(leaseResult), nil
	}
	return errors.Join(
		mcp.AddReceivingCustomMethod(server, "codex/connection/open", open),
		mcp.AddReceivingCustomMethod(server, "codex/connection/release", release),
	)
}

// codexCaller notes the lease that a call of Codex's names, and returns its thread. That is "" for another client.
func (a *adapter) codexCaller(meta mcp.Meta) (thread string, readOnly bool) {
	turn, _ := meta[codexTurn].(map[string]any)
	thread, _ = turn["thread_id"].(string)
	lease, _ := meta[codexLease].(string)
	a.agents.note(lease, thread)
	return thread, turn["sandbox_mode"] == "read-only"
}
