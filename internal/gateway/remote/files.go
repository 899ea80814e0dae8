package remote

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// files are the tools that read the workspace. They work without OpenCode.
type files struct {
	workspace *workspace.Workspace
	searches  quota
}

type searchInput struct {
	Mode  string `json:"mode" enum:"files,text,symbols" jsonschema:"Look in paths, in lines, or in the names that lines declare"`
	Query string `json:"query" max:"256" jsonschema:"Plain text, in any case; for files, * and ? work too"`
	Limit int    `json:"limit,omitempty" min:"1" max:"200" jsonschema:"50 by default"`
}

func (f *files) search(ctx context.Context, _ tool.Call, in searchInput) (found workspace.Found, err error) {
	done, err := f.searches.take(callerOf(ctx).ID)
	if err != nil {
		return found, err
	}
	defer done()
	return f.workspace.Search(ctx, in.Mode, in.Query, cmp.Or(in.Limit, 50)), nil
}

type readInput struct {
	Path string `json:"path" max:"4096" jsonschema:"From the top of the workspace"`
}

func (f *files) read(_ context.Context, _ tool.Call, in readInput) (map[string]string, error) {
	content, err := f.workspace.Read(in.Path)
	return map[string]string{"path": in.Path, "text": content}, err
}
