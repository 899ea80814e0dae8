package handler

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/tab"
)

func init() {
	Register(action.GetCSSStyles, getCSSStyles)
	Register(action.SetLogpoints, relay[action.SetLogpointsArgs])
	Register(action.ScreencastStart, screencastStart)
	Register(action.ScreencastStop, relaySlow[action.None])
	Register(action.StartTrace, startTrace)
	Register(action.StopTrace, stopTrace)
	Register(action.AnalyzeInsight, relaySlow[action.AnalyzeInsightArgs])
	Register(action.LighthouseAudit, lighthouseAudit)
	Register(action.TakeHeapSnapshot, relaySlow[action.TakeHeapSnapshotArgs])
}

// lease has the session's worker do the step's action.
func (env *Env) lease(ctx context.Context, call devtools.Call) (reply.Result, error) {
	var o tab.Options
	if call.Records { // its reload must get through
		o.OnDialog = scriptedAnswer("accept")
	}
	return env.Do(ctx, o, func(ctx context.Context, t *tab.Tab) (reply.Result, error) { return env.callWorker(ctx, t, call) })
}

func (env *Env) callWorker(ctx context.Context, t *tab.Tab, call devtools.Call) (reply.Result, error) {
	call.Action, call.Client, call.Tab = env.action, env.Guard.Client, t
	return env.Lease.Call(ctx, call)
}

// relay is for an action that the worker does just as we offer it.
func relay[A any](ctx context.Context, env *Env, args A) (reply.Result, error) {
	return env.lease(ctx, devtools.Call{Args: args})
}

func relaySlow[A any](ctx context.Context, env *Env, args A) (reply.Result, error) {
	return env.lease(ctx, devtools.Call{Args: args, Slow: true})
}

func getCSSStyles(ctx context.Context, env *Env, args action.GetCSSStylesArgs) (reply.Result, error) {
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		e, err := env.element(ctx, t, args.Element)
		if err == nil {
			err = t.Page.CheckPresent(ctx, e.Element)
		}
		if err != nil {
			return nil, err
		}
		return env.callWorker(ctx, t, devtools.Call{Args: args.Paging, Element: &e})
	})
}

// Left to itself, the worker would put a screencast and an audit's reports where they go when it does.

func screencastStart(ctx context.Context, env *Env, args action.ScreencastStartArgs) (reply.Result, error) {
	args.FilePath = cmp.Or(args.FilePath, env.Output.Path("screencast", ".mp4"))
	return relay(ctx, env, args)
}

func lighthouseAudit(ctx context.Context, env *Env, args action.LighthouseAuditArgs) (reply.Result, error) {
	args.OutputDirPath = cmp.Or(args.OutputDirPath, env.Output.Path("lighthouse", ""))
	result, err := env.lease(ctx, devtools.Call{Args: args, Records: true, Slow: true})
	if env.tab != nil {
		env.tab.RestoreEmulation() // it has had a device of its own
	}
	return result, err
}

func startTrace(ctx context.Context, env *Env, args action.StartTraceArgs) (reply.Result, error) {
	return env.staged(args.FilePath, func(path string) (reply.Result, error) {
		args.FilePath = path
		return env.lease(ctx, devtools.Call{Args: args, Records: true, Slow: true})
	})
}

func stopTrace(ctx context.Context, env *Env, args action.StopTraceArgs) (reply.Result, error) {
	return env.staged(args.FilePath, func(path string) (reply.Result, error) {
		return relaySlow(ctx, env, action.StopTraceArgs{FilePath: path})
	})
}

// staged has the worker write a file in a directory of the session's, and then moves it.
// Given the model's path the worker would change its extension, and so overwrite a file
// that nobody named.
func (env *Env) staged(path string, write func(path string) (reply.Result, error)) (reply.Result, error) {
	if path == "" {
		return write("")
	}
	stage := env.Output.Path("stage", "")
	defer func() { _ = os.RemoveAll(stage) }()
	result, err := write(filepath.Join(stage, "file"+filepath.Ext(path)))
	files, _ := os.ReadDir(stage)
	if err != nil || len(files) != 1 {
		return result, err
	}
	written := filepath.Join(stage, files[0].Name())
	data, err := os.ReadFile(written)
	if err != nil {
		return nil, fileFailed(err)
	}
	_, err = save(path, data)
	return reply.Report(strings.ReplaceAll(result.String(), written, path)), err
}
