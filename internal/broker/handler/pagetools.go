package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/webmcp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
)

// toolTimeout is how long a page's tool gets, unless the call says.
const toolTimeout = 30 * time.Second

func init() {
	Register(action.ListPageTools, inTab(listPageTools))
	Register(action.CallPageTool, callPageTool)
}

func listPageTools(ctx context.Context, _ *Env, t *tab.Tab, _ action.None) (reply.Result, error) {
	box, end, err := t.Page.OpenTools(ctx)
	defer end()
	return reply.PageTools(box.Tools), err
}

func callPageTool(ctx context.Context, env *Env, args action.CallPageToolArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{verb: reply.Called}, func(ctx context.Context, g gesture) error {
		box, end, err := g.Page.OpenTools(ctx)
		defer end()
		i := slices.IndexFunc(box.Tools, func(tool *webmcp.Tool) bool { return tool.Name == args.Name })
		if err == nil && i < 0 {
			err = fault.New(fault.TargetNotFound, "the page has no tool %s", text.Quote(args.Name, 80)).Advise("list_page_tools shows those that it has.")
		}
		input := []byte(cmp.Or(args.Input, "{}"))
		if err == nil {
			err = checkInput(box.Tools[i], input)
		}
		if err != nil {
			return err
		}
		limit := args.Timeout.Or(toolTimeout)
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.Timeout, "the page's tool did not answer within %v, and was called off", limit).
			Advise("It may have taken effect. One that fills a form may wait for that to be submitted."))
		defer cancel()
		output, err := box.Call(ctx, box.Tools[i], input)
		g.result.Output = env.Output.Mask.Text(output)
		return err
	})
}

// checkInput holds it to the tool's schema, which the browser does not. A schema that cannot be read asks for nothing.
func checkInput(tool *webmcp.Tool, input []byte) error {
	var given map[string]any
	if json.Unmarshal(input, &given) != nil || given == nil {
		return action.CallPageTool.Misuse("input must be a JSON object")
	}
	var schema jsonschema.Schema
	if json.Unmarshal(tool.InputSchema, &schema) != nil || strings.Contains(string(tool.InputSchema), `Ref"`) || strings.Contains(string(tool.InputSchema), `"$ref"`) {
		return nil // a page's references could lead round in a circle
	}
	if resolved, err := schema.Resolve(nil); err == nil {
		if err := resolved.Validate(given); err != nil {
			return fault.New(fault.InvalidArguments, "the input does not fit the tool's schema: %s", text.Line(err.Error(), maxURL)).
				Advise("It was not called. list_page_tools shows the schema.")
		}
	}
	return nil
}
