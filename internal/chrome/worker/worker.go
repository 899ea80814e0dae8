// Package worker runs chrome-devtools-mcp, one process for each session that needs it.
//
// A worker gets a scrubbed environment, a private directory and an endpoint of
// its own. It is never given the browser itself, and never serves a second session.
package worker

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/loopback"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	// protocolVersion is pinned along with the worker.
	protocolVersion = "2025-11-25"
	// startTimeout allows for dozens starting at once, or for a launcher's download.
	startTimeout = 90 * time.Second
	// maxReply is far above any report: what is large goes to a file.
	maxReply = 64 << 20
)

// Worker is one chrome-devtools-mcp process. It is safe for concurrent use.
type Worker struct {
	*loopback.Endpoint
	dir    string
	cmd    *exec.Cmd
	stderr tail
	kill   context.CancelFunc

	session *mcp.ClientSession
	done    chan struct{}
}

// Result is what one of the worker's tools returned.
type Result struct {
	Text    string
	Data    map[string]any // the structured content
	IsError bool
}

// Start returns a worker that is ready for calls, run as the client asks, in a new
// directory under parent. The caller must stop it.
func Start(ctx context.Context, client *config.Config, parent string) (*Worker, error) {
	found, failure := launchers(client)
	for _, l := range found { // the Node on the PATH may be too old
		w, err := start(ctx, l, parent)
		switch {
		case err == nil:
			return w, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case failure == nil:
			failure = err
		}
	}
	return nil, failure
}

// start runs a worker in a new directory under parent, and waits until it answers or ctx ends.
func start(ctx context.Context, l launcher, parent string) (*Worker, error) {
	life, kill := context.WithCancel(context.Background())
	w := &Worker{kill: kill, done: make(chan struct{})}
	transport, err := w.launch(life, l, parent)
	if err != nil {
		w.cleanUp()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, kill)()
	client := mcp.NewClient(
		&mcp.Implementation{Name: "opencode-browser", Version: version.Number},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}},
	)
	w.session, err = client.Connect(life, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
	if err != nil {
		w.cleanUp()
		said := text.Quote(text.Line(string(w.stderr), tailSize), tailSize)
		return nil, fault.New(fault.WorkerFailed, "the worker did not start; it said: %s", said).Advise(startHint)
	}
	go func() {
		_ = w.session.Wait()
		w.cleanUp()
	}()
	return w, nil
}

// launch starts the process, which ends with life.
func (w *Worker) launch(life context.Context, l launcher, parent string) (_ mcp.Transport, err error) {
	if w.dir, err = os.MkdirTemp(parent, config.WorkerPrefix); err != nil {
		return nil, err
	}
	if w.Endpoint, err = loopback.Listen(life); err != nil {
		return nil, err
	}
	// A file keeps the endpoint's token off the command line, where every user could read it.
	options := filepath.Join(w.dir, "config.json")
	settings := text.Marshal(map[string]any{
		"wsEndpoint":                    w.URL,
		"usageStatistics":               false,
		"performanceCrux":               false,
		"experimentalStructuredContent": true,
		"filesystemRoot":                []string{"/"}, // the session checks each path against its caller's project
	})
	if err := errors.Join(
		os.WriteFile(options, []byte(settings), 0o600),
		os.WriteFile(filepath.Join(w.dir, "preload.cjs"), preload, 0o600),
		os.WriteFile(filepath.Join(w.dir, "bunfig.toml"), []byte(`preload = ["./preload.cjs"]`), 0o600),
	); err != nil {
		return nil, err
	}

	w.cmd = exec.CommandContext(life, l.argv[0], slices.Concat(l.argv[1:], []string{"--config", options})...)
	// In its own directory, no project's .env or bunfig.toml reaches it.
	w.cmd.Dir, w.cmd.Env, w.cmd.Stderr = w.dir, append(l.env.List(), "TMPDIR="+w.dir), &w.stderr
	w.cmd.SysProcAttr = proc.Dependent()
	// It holds nothing worth saving, and under a launcher it is not the direct child.
	w.cmd.Cancel = func() error { return syscall.Kill(-w.cmd.Process.Pid, syscall.SIGKILL) }
	w.cmd.WaitDelay = time.Second
	stdin, inErr := w.cmd.StdinPipe()
	stdout, outErr := w.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := w.cmd.Start(); err != nil {
		return nil, fault.New(fault.WorkerFailed, "the worker did not start: %v", err).Advise(startHint)
	}
	return &mcp.IOTransport{Reader: stdout, Writer: stdin, MaxLineLength: maxReply}, nil
}

// cleanUp ends and removes as much of the worker as was made.
func (w *Worker) cleanUp() {
	defer close(w.done)
	w.kill()
	if w.cmd != nil {
		_ = w.cmd.Wait()
	}
	if w.Endpoint != nil {
		w.Close()
	}
	_ = os.RemoveAll(w.dir)
}

// Call runs one of the worker's tools. An error means that the worker is lost.
func (w *Worker) Call(ctx context.Context, tool string, args map[string]any) (Result, error) {
	reply, err := w.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return Result{}, err
	}
	result := Result{IsError: reply.IsError}
	result.Data, _ = reply.StructuredContent.(map[string]any)
	for _, content := range reply.Content {
		if t, ok := content.(*mcp.TextContent); ok {
			result.Text += t.Text
		}
	}
	return result, nil
}

// PID is the worker's process ID.
func (w *Worker) PID() int { return w.cmd.Process.Pid }

// Done is closed once the process has ended and its files are gone.
func (w *Worker) Done() <-chan struct{} { return w.done }

// Stop ends the worker and waits until it is done.
func (w *Worker) Stop() {
	w.kill()
	<-w.done
}

// tail keeps the last of what is written to it. It is read only once the process has been waited for.
type tail []byte

const tailSize = 1000

func (t *tail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(0, len(all)-tailSize):]
	return len(p), nil
}
