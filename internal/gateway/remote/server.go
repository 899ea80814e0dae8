package remote

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

const instructions = "Runs an OpenCode agent in one workspace on another machine. Begin with agent_run. While a job is running, call job_get; " +
	"when it is input_required, call interaction_respond. Handles are opaque. catalog_get says what you may do."

// needs is the least policy for each tool and resource.
var needs = map[string]credential.Policy{
	"agent_run": credential.Chat, "job_get": credential.Chat, "job_cancel": credential.Chat, "interaction_respond": credential.Chat,
	"session_list": credential.Chat, "session_get": credential.Chat, "catalog_get": credential.Chat,
	"resource_job": credential.Chat, "resource_messages": credential.Chat, "resource_diff": credential.Chat, "resource_todos": credential.Chat,
	"prompt": credential.Chat,

	"workspace_search": credential.Read, "workspace_read": credential.Read, "resource_workspace": credential.Read,

	"session_fork": credential.Full, "session_delete": credential.Full,
}

func (c caller) may(action string) bool { return needs[action] != 0 && c.Policy >= needs[action] }

// newEndpoint is MCP for the requests that the gate has let through.
func (g *Gateway) newEndpoint() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "opencode-gateway", Version: version.Number}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}, Prompts: &mcp.PromptCapabilities{}},
		// Every answer depends on who asks.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	server.AddReceivingMiddleware(listOnlyWhatIsAllowed)
	g.addResources(server)
	g.addPrompts(server)

	set := tool.Set{Server: server, Around: func(ctx context.Context, call tool.Call, run func(context.Context) error) error {
		return g.perform(ctx, call.ID, call.Params.Name, run)
	}}
	reader := &files{workspace: g.workspace, searches: quota{what: "searches", each: 2, total: 8}}
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	tool.Add(set, &mcp.Tool{Name: "agent_run", Description: "Send a message to the agent, in a new session or one of yours, and start a job."}, g.agentRun)
	tool.Add(set, &mcp.Tool{Name: "job_get", Description: "Tell how a job stands, after waiting for it to end or to need you.", Annotations: reads}, g.jobGet)
	tool.Add(set, &mcp.Tool{Name: "job_cancel", Description: "End a job, if it is still running. Its changes stay."}, g.jobCancel)
	tool.Add(set, &mcp.Tool{Name: "interaction_respond", Description: "Answer a job's questions, or decide on its request for permission."}, g.interactionRespond)
	tool.Add(set, &mcp.Tool{Name: "session_list", Description: "List your sessions, the latest first.", Annotations: reads}, g.sessionList)
	tool.Add(set, &mcp.Tool{Name: "session_get", Description: "Describe one of your sessions.", Annotations: reads}, g.sessionGet)
	tool.Add(set, &mcp.Tool{Name: "session_fork", Description: "Copy an idle session, and optionally send the copy a message."}, g.sessionFork)
	tool.Add(set, &mcp.Tool{Name: "session_delete", Description: "End a session's job and delete the session. Its changes stay."}, g.sessionDelete)
	tool.Add(set, &mcp.Tool{Name: "workspace_search", Description: "Search the workspace's paths, text or declarations.", Annotations: reads}, reader.search)
	tool.Add(set, &mcp.Tool{Name: "workspace_read", Description: "Read a text file of the workspace.", Annotations: reads}, reader.read)
	tool.Add(set, &mcp.Tool{Name: "catalog_get", Description: "Tell your policy, the agents and models that you can choose, and your limits.", Annotations: reads}, g.catalog.get)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		// A proxy sends its own Host. A page that rebinds its name has an Origin, and no key.
		DisableLocalhostProtection: true,
	})
}

func listOnlyWhatIsAllowed(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if err != nil {
			return result, err
		}
		switch c := callerOf(ctx); list := result.(type) {
		case *mcp.ListToolsResult:
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(t *mcp.Tool) bool { return !c.may(t.Name) })
		case *mcp.ListResourceTemplatesResult:
			list.ResourceTemplates = slices.DeleteFunc(slices.Clone(list.ResourceTemplates), func(t *mcp.ResourceTemplate) bool { return !c.may("resource_" + t.Name) })
		}
		return result, nil
	}
}

// perform is the one way to every tool, resource and prompt: it checks the policy,
// bounds the time, writes the audit line, and returns only a public error.
func (g *Gateway) perform(ctx context.Context, id, action string, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Neither says anything of a job, which may well go on.
	unavailable := func() {
		cancel(problem.New(problem.OpenCodeUnavailable, "the gateway is stopping, or the request took too long"))
	}
	defer time.AfterFunc(requestTimeout, unavailable).Stop()
	defer context.AfterFunc(g.life, unavailable)()

	c := callerOf(ctx)
	c.session = new(string)
	ctx = context.WithValue(ctx, callerKey{}, c)
	failure := problem.New(problem.Forbidden, "this needs the %v policy", needs[action])
	if c.may(action) {
		failure = problem.From(run(ctx))
	}
	line := c.entry(id, action, "ok")
	switch {
	case failure != nil:
		shown := public(failure)
		if line.Verdict = string(shown.Code); shown != failure {
			g.log.Warn("failed", "request", id, "action", action, "err", loggable(failure))
		}
		g.audit.write(line)
		return shown
	case action == "job_get" || action == "resource_job":
		g.audit.polls.write(line)
	default:
		g.audit.write(line)
	}
	return nil
}

// loggable leaves out what OpenCode and providers say, which can quote a prompt.
func loggable(failure *problem.Error) string {
	if failure.Code == problem.OpenCodeError || failure.Code == problem.AgentFailed {
		return string(failure.Code)
	}
	return scrub(secret.Redact(failure.Error()))
}

// public returns the error as a client may see it. Only our own words pass, and none with a path of this machine.
func public(failure *problem.Error) *problem.Error {
	switch failure.Code {
	case problem.InvalidArguments, problem.InvalidPath, problem.SessionBusy,
		problem.Forbidden, problem.InvalidHandle, problem.NotPending, problem.InputRefused, problem.RateLimited:
		return failure
	case problem.SessionNotFound, problem.WorkspaceMismatch:
		return handle.ErrInvalid
	case problem.AgentAborted:
		return problem.New(failure.Code, "it was cancelled, or ran out of time")
	case problem.AgentFailed, problem.ModelNotAvailable:
		return problem.New(problem.AgentFailed, "the agent could not finish").With("retryable", failure.Details["retryable"] == true)
	case problem.NotGitRepository, problem.DiffUnavailable:
		return problem.New(failure.Code, "no diff can be given")
	case problem.WorkspaceNotRecorded:
		return problem.New(failure.Code, "the workspace cannot be recorded, so no run may change it; the operator's log says why")
	case problem.Internal:
		return problem.New(failure.Code, "the gateway failed")
	default:
		return problem.New(problem.OpenCodeUnavailable, "the agent's server is not available")
	}
}

var upstreamID = regexp.MustCompile(`(?:ses|msg|prt|per|que|frm|tool|sh)_[0-9a-f]{12}[0-9A-Za-z]{14}`)

// scrub hides OpenCode's IDs, which an agent may come across and repeat.
func scrub(s string) string { return upstreamID.ReplaceAllString(s, secret.Redacted) }

// quote returns an agent's words for a reply.
func quote(s string, limit int) string { return text.Cut(scrub(s), limit) }
