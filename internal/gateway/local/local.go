// Package local is `opencode-gateway stdio`: the engine as tools for one local client.
//
// A run never waits for a person, and never outlives its gateway.
package local

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/logfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/stdio"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

const instructions = "Hands a whole task to an OpenCode agent in this working tree. The agent sees only what you send, so say what done looks like. " +
	"Follow up with send_message, and read its changes with get_diff. Use background for a task that may outlast your call, and worktree for tasks that edit at the same time. Nothing is ever committed."

// front is usable once ready has succeeded.
type front struct {
	// open ends when the client has gone.
	open context.Context
	// background has the runs that no call waits for.
	background sync.WaitGroup

	mu       sync.Mutex
	settings *settings.Settings
	engine   *engine.Engine
	sessions registry
	logFile  *logfile.File
	log      *slog.Logger
}

// Serve speaks MCP on in and out until in ends or ctx does.
func Serve(ctx context.Context, in io.ReadCloser, out io.Writer) error {
	open, hangUp := context.WithCancel(ctx)
	f := &front{open: open}
	defer f.close()
	defer hangUp()

	server := mcp.NewServer(&mcp.Implementation{Name: "opencode-gateway", Version: version.Number}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	f.addTools(tool.Set{Server: server, Around: f.around})
	transport := stdio.New(in, out, hangUp, func(err error) *mcp.CallToolResult {
		return tool.Failure(problem.New(problem.InvalidArguments, "%s", fault.From(err).Message), tool.NewID())
	})
	return transport.Serve(ctx, server)
}

// ready reads the settings at the first call that can, so that a mistake in them
// reaches the user as a result, and mending it needs no restart.
func (f *front) ready() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.engine != nil {
		return nil
	}
	s, err := settings.Load()
	if err != nil {
		return err
	}
	if f.logFile, f.log, err = s.OpenLog(); err != nil {
		return err
	}
	f.settings, f.sessions, f.engine = s, registryOf(s), engine.New(s, engine.BrowserReads, f.log)
	return nil
}

func (f *front) close() {
	f.background.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.engine != nil {
		f.engine.Close()
		_ = f.logFile.Close()
	}
}

func (f *front) around(ctx context.Context, call tool.Call, run func(context.Context) error) error {
	if err := f.ready(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.open, cancel)()

	started, log := time.Now(), f.log.With("request", call.ID, "tool", call.Params.Name)
	log.Debug("begun")
	switch failure := problem.From(run(ctx)); {
	case failure == nil:
		log.Info("done", "took", time.Since(started))
		return nil
	case failure.Code == problem.Internal:
		log.Error("failed", "code", failure.Code, "err", secret.Redact(failure.Message))
		return problem.New(problem.Internal, "the gateway failed; its log, in %s, says why", f.settings.StateDir)
	default:
		log.Info("failed", "code", failure.Code, "took", time.Since(started)) // a message may quote the task
		return failure
	}
}
