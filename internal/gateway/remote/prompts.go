package remote

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// maxRequest leaves room in a message for a prompt's own words.
const maxRequest = 30_000

var prompts = []struct{ name, description, request, brief string }{
	{"implement", "Have the agent make a change", "The change",
		"Make this change in the style of the code around it, run the checks that cover it, and say what you changed."},
	{"debug", "Have the agent find the cause of a fault", "What goes wrong, and when",
		"Find the cause of this fault. Reproduce it if you can, show the evidence, and propose the smallest fix."},
	{"review", "Have the agent review code", "The files or the change",
		"Review this without changing it. Report real defects first, each with its file, its line and the input that shows it."},
	{"explain", "Have the agent explain code", "The part to explain",
		"Explain how this works, citing files and lines, without changing anything."},
}

// addPrompts offers texts for the client's own model. They start nothing, and so grant nothing.
func (g *Gateway) addPrompts(server *mcp.Server) {
	for _, p := range prompts {
		prompt := &mcp.Prompt{Name: p.name, Description: p.description, Arguments: []*mcp.PromptArgument{{Name: "request", Description: p.request, Required: true}}}
		server.AddPrompt(prompt, func(ctx context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			request := r.Params.Arguments["request"]
			err := g.performRequest(ctx, "prompt", func(context.Context) error {
				if strings.TrimSpace(request) == "" || utf8.RuneCountInString(request) > maxRequest {
					return problem.New(problem.InvalidArguments, "request is required, and holds at most %d characters", maxRequest)
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			words := "Call agent_run with the message below, and follow the job until it has ended.\n\n" + p.brief + "\n\n" + request
			return &mcp.GetPromptResult{Description: p.description, Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: words}}}}, nil
		})
	}
}
