package page

import (
	"cmp"
	"context"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/webmcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxTools is more than a page offers in earnest.
const maxTools = 200

// Toolbox is the WebMCP tools of a page's main document, for one action.
type Toolbox struct {
	Tools     []*webmcp.Tool
	page      *Page
	responses chan *webmcp.EventToolResponded
}

// OpenTools lists them. The caller must call end.
func (p *Page) OpenTools(ctx context.Context) (box Toolbox, end func(), err error) {
	box = Toolbox{page: p, responses: make(chan *webmcp.EventToolResponded, maxTools)}
	added := make(chan *webmcp.Tool, maxTools)
	stop := p.Listen(func(e cdp.Event) {
		cdp.On(e, webmcp.ToolsAdded, func(e *webmcp.EventToolsAdded) {
			for _, tool := range e.Tools {
				offer(added, tool)
			}
		})
		cdp.On(e, webmcp.ToolResponded, func(e *webmcp.EventToolResponded) { offer(box.responses, e) })
	})
	end = func() {
		stop()
		cdp.Post(p.Top(), webmcp.Disable, protocol.Empty{})
	}
	_ = cdp.Send(p.Top(), webmcp.Enable, protocol.Empty{}).Wait(ctx) // which succeeds even where there is no WebMCP
	has, err := hasPageTools(p.Main()).Run(ctx)
	if err == nil && !has {
		err = fault.New(fault.ActionFailed, "this browser has no WebMCP").Advise("Use the page's controls. A browser that the user starts needs --enable-features=WebMCP.")
	}
	for range len(added) {
		if tool := <-added; tool.FrameID == p.Main().ID {
			box.Tools = append(box.Tools, tool)
		}
	}
	slices.SortFunc(box.Tools, func(a, b *webmcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	return box, end, err
}

// offer drops what there is no room for.
func offer[T any](to chan T, item T) {
	select {
	case to <- item:
	default:
	}
}

// Call runs one of them, and returns its output as JSON. One that outlasts the context is called off.
func (b Toolbox) Call(ctx context.Context, tool *webmcp.Tool, input []byte) (string, error) {
	top := b.page.Top()
	call, err := cdp.Call(ctx, top, invokeTool, invocation{webmcp.InvokeToolParams{FrameID: tool.FrameID, ToolID: tool.ToolID, Input: input}, tool.Name})
	for err == nil {
		select {
		case r := <-b.responses:
			if r.InvocationID == call.InvocationID {
				return string(r.Output), failureOf(r)
			}
		case <-ctx.Done():
			cdp.Post(top, webmcp.CancelInvocation, webmcp.CancelInvocationParams(call))
			err = context.Cause(ctx)
		}
	}
	return "", err
}

// invocation names its tool in both of the ways that browsers take.
type invocation struct {
	webmcp.InvokeToolParams
	Name string `json:"toolName"`
}

var invokeTool = protocol.Command[invocation, webmcp.InvokeToolResult]{Method: webmcp.InvokeTool.Method}

func failureOf(r *webmcp.EventToolResponded) error {
	if r.Status == webmcp.InvocationStatusCompleted {
		return nil
	}
	why := cmp.Or(r.ErrorText, string(r.Status))
	if r.Exception != nil {
		why, _, _ = strings.Cut(cmp.Or(r.Exception.Description, string(r.Exception.Value), why), "\n    at ")
	}
	return fault.New(fault.ActionFailed, "the page's tool failed, in its own words: %s", text.Quote(why, maxReason)).
		Advise("It may have taken effect. Look at the page.")
}
