package handler

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
)

// yieldTimeout is how long a script that was given up may keep its page busy.
const yieldTimeout = time.Second

func init() { Register(action.EvaluateScript, evaluateScript).Check(checkScript) }

func checkScript(args action.EvaluateScriptArgs) error {
	if args.Format == "script" && len(args.Args) > 0 {
		return fault.New(fault.InvalidArguments, "a script of plain statements takes no args").Advise("Give a function.")
	}
	return nil
}

func evaluateScript(ctx context.Context, env *Env, args action.EvaluateScriptArgs) (reply.Result, error) {
	script := page.Script{Source: args.Function, Plain: args.Format == "script"}
	if args.SourcePath != "" {
		source, err := os.ReadFile(args.SourcePath)
		if err != nil {
			return nil, output.Failed(err)
		}
		script.Source = string(source)
	}
	env.Untouched = true
	result, err := env.Do(ctx, tab.Options{OnDialog: env.scriptedAnswer(args.DialogAction)}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		script.Args = nil
		for _, given := range args.Args {
			e, err := env.element(ctx, t, given)
			if err != nil {
				return nil, err
			}
			script.Args = append(script.Args, e.Element)
		}
		env.Untouched = false
		if args.WaitForStableDOM != nil && !*args.WaitForStableDOM {
			return evaluate(ctx, t, script, input.ForNavigation)
		}
		return evaluate(ctx, t, script, input.ForStillness)
	})
	if err != nil || args.FilePath == "" {
		return result, err
	}
	return env.Output.SaveResult(args.FilePath, result, "")
}

// scriptedAnswer leaves a question open unless the call has answered it. An alert asks nothing.
func (env *Env) scriptedAnswer(given string) func(*cdp.Dialog) (tab.Answer, string) {
	return func(d *cdp.Dialog) (tab.Answer, string) {
		if given == "" && d.Type != "alert" {
			return tab.Stop, ""
		}
		env.draft.dialogs.Add(1)
		switch given {
		case "":
			env.Tabs.Note(reply.Note("The script showed an alert: " + text.Quote(d.Message, maxQuoted)))
			return tab.Accept, ""
		case "accept":
			return tab.Accept, d.DefaultText
		case "dismiss":
			return tab.Dismiss, ""
		}
		return tab.Accept, given
	}
}

func evaluate(ctx context.Context, t *tab.Tab, script page.Script, wait input.Wait) (reply.Result, error) {
	a := t.Begin(ctx, input.Plan{Wait: wait}, false)
	defer a.End()
	value, err := t.Scripts.Evaluate(ctx, script)
	endIfGivenUp(ctx, t)
	_, err = a.Finish(ctx, err)
	if errors.Is(err, tab.ErrClosed) && value != "" { // it returned, and then the tab closed
		err = nil
	}
	return reply.Value(value), err
}

// endIfGivenUp stops a script whose context has ended, if that keeps its page busy or the person has stepped in.
func endIfGivenUp(ctx context.Context, t *tab.Tab) {
	if ctx.Err() == nil || !t.Open() {
		return
	}
	held, ctx := errors.Is(context.Cause(ctx), ErrHeld), context.WithoutCancel(ctx)
	if t.Silent(ctx, yieldTimeout) && !t.Page.Loading() {
		t.Scripts.Interrupt()
	}
	if held {
		ctx, cancel := context.WithTimeout(ctx, yieldTimeout)
		defer cancel()
		t.HaltScript(ctx)
	}
}
