package handler

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
)

func init() {
	Register(action.GetCSSStyles, inTab(getCSSStyles))
	Register(action.SetLogpoints, setLogpoints)
	Register(action.ScreencastStart, screencastStart)
	Register(action.ScreencastStop, screencastStop)
	Register(action.StartTrace, startTrace)
	Register(action.StopTrace, stopTrace)
	Register(action.AnalyzeInsight, analyzeInsight)
	Register(action.LighthouseAudit, lighthouseAudit)
	Register(action.TakeHeapSnapshot, takeHeapSnapshot)
}

// lease has the session's worker do the step's action.
func (env *Env) lease(ctx context.Context, call devtools.Call) (reply.Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var o tab.Options
	if call.Records { // its reload must get past an alert, and nobody can be asked meanwhile
		o.OnDialog = func(d *cdp.Dialog) (tab.Answer, string) {
			if d.Type == "beforeunload" {
				cancel(errStayed.Advise(`To lose them, navigate_page {"type":"reload","handleBeforeUnload":"accept"}, and then try again.`))
			}
			return tab.Dismiss, ""
		}
	}
	return env.Do(ctx, o, func(ctx context.Context, t *tab.Tab) (reply.Result, error) { return env.callWorker(ctx, t, call) })
}

func (env *Env) callWorker(ctx context.Context, t *tab.Tab, call devtools.Call) (reply.Result, error) {
	call.Action, call.Client, call.Tab = env.action, env.Guard.Client, t
	return env.Lease.Call(ctx, call)
}

func analyzeInsight(ctx context.Context, env *Env, args action.AnalyzeInsightArgs) (reply.Result, error) {
	return env.lease(ctx, devtools.Call{Args: args, Slow: true})
}

// setLogpoints asks again for a script that the worker lacks. One that has just started answers before the page has
// told it of its scripts, and has no way to say when that is done.
func setLogpoints(ctx context.Context, env *Env, args action.SetLogpointsArgs) (reply.Result, error) {
	const longest = time.Second
	for pause := longest / 16; ; pause *= 2 {
		result, err := env.lease(ctx, devtools.Call{Args: args})
		if err == nil || pause > longest || !strings.Contains(err.Error(), "No parsed script") {
			return result, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func getCSSStyles(ctx context.Context, env *Env, t *tab.Tab, args action.GetCSSStylesArgs) (reply.Result, error) {
	e, err := env.element(ctx, t, args.Element)
	if err == nil {
		err = e.CheckPresent(ctx)
	}
	if err != nil {
		return nil, err
	}
	return env.callWorker(ctx, t, devtools.Call{Args: args.Paging, Element: &e})
}

// Left to itself, the worker would put a screencast and an audit's reports where they go when it does.

func screencastStart(ctx context.Context, env *Env, args action.ScreencastStartArgs) (reply.Result, error) {
	path := cmp.Or(args.FilePath, env.Output.Path("screencast", ".mp4"))
	film := env.Output.Stage(path, false)
	result, err := env.lease(ctx, devtools.Call{Args: action.ScreencastStartArgs{FilePath: film.Given()}})
	if err != nil {
		return film.Finish(nil, err)
	}
	env.tab.FinishFilm = film.Finish
	return reply.Report(strings.ReplaceAll(result.String(), film.Given(), path)), nil
}

func screencastStop(ctx context.Context, env *Env, args action.None) (reply.Result, error) {
	result, err := env.lease(ctx, devtools.Call{Args: args, Slow: true})
	if err != nil || env.tab.FinishFilm == nil {
		return result, err
	}
	defer func() { env.tab.FinishFilm = nil }()
	return env.tab.FinishFilm(result, nil)
}

func lighthouseAudit(ctx context.Context, env *Env, args action.LighthouseAuditArgs) (reply.Result, error) {
	result, err := env.Output.Staged(cmp.Or(args.OutputDirPath, env.Output.Path("lighthouse", "")), true, func(dir string) (reply.Result, error) {
		args.OutputDirPath = dir
		return env.lease(ctx, devtools.Call{Args: args, Records: true, Slow: true})
	})
	if env.tab != nil {
		env.tab.Emulator.Restore() // it has had a device of its own
	}
	return result, err
}

func startTrace(ctx context.Context, env *Env, args action.StartTraceArgs) (reply.Result, error) {
	return env.Output.Staged(args.FilePath, false, func(path string) (reply.Result, error) {
		args.FilePath = path
		return env.lease(ctx, devtools.Call{Args: args, Records: true, Slow: true})
	})
}

func stopTrace(ctx context.Context, env *Env, args action.StopTraceArgs) (reply.Result, error) {
	return env.Output.Staged(args.FilePath, false, func(path string) (reply.Result, error) {
		return env.lease(ctx, devtools.Call{Args: action.StopTraceArgs{FilePath: path}, Slow: true})
	})
}

func takeHeapSnapshot(ctx context.Context, env *Env, args action.TakeHeapSnapshotArgs) (reply.Result, error) {
	return env.Output.Staged(args.FilePath, false, func(path string) (reply.Result, error) {
		args.FilePath = path
		return env.lease(ctx, devtools.Call{Args: args, Slow: true})
	})
}
