package remote

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
)

const (
	// claimKey is where in a session's metadata its claim is.
	claimKey     = "gateway"
	claimVersion = 1
	maxApprovals = 200
)

// ownerClaim says whose a session is. Its proof names the session too, so the copy
// that a fork inherits proves nothing.
type ownerClaim struct {
	terms
	Proof string `json:"proof"`
}

// terms are proved as JSON, so a change to their encoding needs a new version.
type terms struct {
	Version int `json:"version"`
	// Owner is a credential's ID.
	Owner string `json:"owner"`
	// Ceiling is what its owner could do when it began. It never rises.
	Ceiling credential.Rights `json:"ceiling"`
	// Approvals are kept here because OpenCode would apply them to every session.
	Approvals []approval `json:"approvals,omitempty"`
}

type approval struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
}

// claimOf returns the zero value for a session that has none. It proves nothing.
func claimOf(session *opencode.Session) (r ownerClaim) {
	_ = json.Unmarshal(session.Metadata[claimKey], &r)
	return r
}

// account is one caller's share of a server: the sessions that are proved to be its own, and its handles for them.
type account struct {
	caller
	server *engine.Server
	keys   *handle.Keys
}

// withAccount runs do for the request's caller, on the workspace's server.
func withAccount[T any](ctx context.Context, g *Gateway, do func(account) (T, error)) (T, error) {
	return engine.With(ctx, g.engine, g.workspace, func(server *engine.Server) (T, error) {
		return do(account{callerOf(ctx), server, g.keys})
	})
}

// withHandle runs do on the session behind one of the caller's handles.
func withHandle[T any](ctx context.Context, g *Gateway, kind handle.Kind, sealed string,
	do func(*owned, handle.Content) (T, error)) (none T, err error) {
	c := callerOf(ctx)
	content, err := g.keys.Open(kind, c.ID, sealed)
	if err != nil {
		return none, err
	}
	c.concerns(content.Session)
	return withAccount(ctx, g, func(a account) (T, error) {
		o, err := a.load(ctx, content.Session)
		if err != nil {
			return none, err
		}
		return do(o, content)
	})
}

func (a account) seal(kind handle.Kind, content handle.Content) string {
	return a.keys.Seal(kind, a.ID, content)
}

// tag begins the titles of its sessions, so that OpenCode can list them alone.
func (a account) tag() string { return "[" + a.keys.Prove("tag", a.ID)[:12] + "] " }

// claim makes a session its own, on these terms.
func (a account) claim(ctx context.Context, session *opencode.Session, t terms) (*owned, error) {
	t.Version, t.Owner = claimVersion, a.ID
	err := a.server.Sessions.Annotate(ctx, session.ID, claimKey, ownerClaim{t, a.keys.Prove("session", session.ID, t)})
	return &owned{session, t, a}, err
}

func (a account) verify(session *opencode.Session) (*owned, error) {
	r := claimOf(session)
	if r.Version != claimVersion || r.Owner != a.ID || !a.keys.Proves(r.Proof, "session", session.ID, r.terms) {
		return nil, handle.ErrInvalid
	}
	return &owned{session, r.terms, a}, nil
}

func (a account) load(ctx context.Context, id string) (*owned, error) {
	session, err := a.server.Sessions.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return a.verify(session)
}

// owned is a session that has been shown to be its caller's.
type owned struct {
	*opencode.Session
	terms
	owner account
}

// rights are those of its next run.
func (o *owned) rights() credential.Rights { return o.owner.Within(o.Ceiling) }

// approves reports whether an earlier "always" covers all of a request.
func (o *owned) approves(r opencode.Request) bool {
	uncovered := func(pattern string) bool {
		return !slices.ContainsFunc(o.Approvals, func(a approval) bool {
			// As in OpenCode, "git status *" covers "git status".
			return a.Permission == r.Permission && (wildcard.Match(a.Pattern, pattern) || a.Pattern == pattern+" *")
		})
	}
	return o.rights().Policy == credential.Full && len(r.Patterns) > 0 && !slices.ContainsFunc(r.Patterns, uncovered)
}

// remember approves for good, in this session only, what is like the request.
func (g *Gateway) remember(ctx context.Context, o *owned, r opencode.Request) error {
	place := g.approving.Join()
	defer place.Leave()
	<-place.Ready()
	o, err := o.owner.load(ctx, o.ID)
	if err != nil {
		return err
	}
	for _, pattern := range r.Always {
		if a := (approval{r.Permission, pattern}); !slices.Contains(o.Approvals, a) {
			o.Approvals = append(o.Approvals[max(0, len(o.Approvals)-maxApprovals+1):], a)
		}
	}
	_, err = o.owner.claim(ctx, o.Session, o.terms)
	return err
}
