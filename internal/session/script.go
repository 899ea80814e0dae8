package session

import (
	"context"
	"os"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func (c *call) evaluateScript(ctx context.Context) (string, error) {
	script := page.Script{Source: c.Args.String("function"), Plain: c.Args.String("format") == "script"}
	if path := c.Args.String("sourcePath"); path != "" {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", fault.New(fault.ActionFailed, "%v", err).Advise("Give another path.")
		}
		script.Source = string(source)
	}
	elements, _ := c.Args["args"].([]any)
	if script.Plain && len(elements) > 0 {
		return "", fault.New(fault.InvalidArguments, "a script of plain statements takes no args").Advise("Give a function.")
	}
	c.dialogs.answer = func(d *cdp.Dialog) (bool, string, bool) {
		if answer := c.Args.String("dialogAction"); answer != "" && answer != "accept" {
			return answer != "dismiss", answer, true
		}
		return true, d.DefaultText, true
	}

	evaluate := func(c *call, ctx context.Context, h *hold) (result string, err error) {
		for _, given := range elements {
			e, err := c.element(ctx, h, given)
			if err != nil {
				return "", err
			}
			script.Args = append(script.Args, e)
		}
		if result, err = h.Evaluate(ctx, script); ctx.Err() != nil {
			c.interruptScript(ctx, h)
		}
		if path := c.Args.String("filePath"); path != "" && err == nil {
			return save(path, []byte(result))
		}
		return result, err
	}
	return inTab(func(c *call, ctx context.Context, h *hold) (string, error) {
		var result string
		_, err := c.act(ctx, h, c.Args["waitForStableDom"] != false, func(c *call, ctx context.Context, h *hold) (_ string, err error) {
			result, err = evaluate(c, ctx, h)
			return result, err
		})
		return result, err
	})(c, ctx)
}

// interruptScript frees a page from a script that was given up and does not yield.
func (c *call) interruptScript(ctx context.Context, h *hold) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if c.interruption(h.tab) == nil && c.browser.Ping(ctx, c.s.id, c.state(h.tab).Target) != nil && !h.Loading() {
		h.Interrupt()
	}
}
