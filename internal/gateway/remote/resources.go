package remote

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

// addResources offers what the tools do, through the same functions and so the same checks.
func (g *Gateway) addResources(server *mcp.Server) {
	add := func(name, template, mimeType string, read func(ctx context.Context, variable string) (string, error)) {
		before, _, _ := strings.Cut(template, "{")
		_, after, _ := strings.Cut(template, "}")
		server.AddResourceTemplate(&mcp.ResourceTemplate{Name: name, URITemplate: template, MIMEType: mimeType},
			func(ctx context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				content := &mcp.ResourceContents{URI: r.Params.URI, MIMEType: mimeType}
				err := g.performRequest(ctx, "resource_"+name, func(ctx context.Context) (err error) {
					variable, _ := url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(r.Params.URI, before), after)) // "" is refused too
					content.Text, err = read(ctx, variable)
					return err
				})
				if err != nil {
					return nil, err
				}
				return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}}, nil
			})
	}
	add("workspace", "gateway://workspace/{+path}", "text/plain", func(_ context.Context, path string) (string, error) {
		return g.workspace.Read(path)
	})
	add("job", "gateway://jobs/{job}", "application/json", func(ctx context.Context, job string) (string, error) {
		r, err := g.jobGet(ctx, tool.Call{}, pollInput{jobInput{job}, waitInput{new(0)}})
		return text.Marshal(r), err
	})
	for _, part := range []string{"messages", "diff", "todos"} {
		add(part, "gateway://sessions/{session}/"+part, "application/json", func(ctx context.Context, session string) (string, error) {
			d, err := g.sessionGet(ctx, tool.Call{}, getInput{sessionInput{session}, []string{part}, ""})
			return text.Marshal(d), err
		})
	}
}

// performRequest is perform for what is not a tool, and so fails with a protocol error.
func (g *Gateway) performRequest(ctx context.Context, action string, run func(context.Context) error) error {
	id := tool.NewID()
	err := g.perform(ctx, id, action, func(ctx context.Context) (err error) {
		defer tool.Recover(&err)
		return run(ctx)
	})
	if err == nil {
		return nil
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error(), Data: tool.Failure(err, id).StructuredContent.(json.RawMessage)}
}
