// Package worker runs chrome-devtools-mcp, one process for each session that needs it.
//
// A worker gets a scrubbed environment, a private directory and an endpoint of
// its own. It is never given the browser itself, and never serves a second session.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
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

	ready   chan struct{} // closed once session or err is set
	session *mcp.ClientSession
	err     error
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
		w, err := start(l, parent)
		if err == nil {
			err = w.await(ctx)
		}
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

func (w *Worker) await(ctx context.Context) error {
	select {
	case <-w.ready:
		return w.err
	case <-ctx.Done():
		w.Stop()
		return context.Cause(ctx)
	}
}

// start launches a worker in a new directory under parent, without waiting for it.
func start(l launcher, parent string) (_ *Worker, err error) {
	w := &Worker{ready: make(chan struct{}), done: make(chan struct{})}
	if w.dir, err = os.MkdirTemp(parent, config.WorkerPrefix); err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	w.kill = kill
	defer func() {
		if err != nil {
			w.cleanUp()
		}
	}()
	if w.Endpoint, err = loopback.Listen(ctx); err != nil {
		return nil, err
	}
	options := filepath.Join(w.dir, "config.json")
	if err := writeOptions(options, w.URL); err != nil {
		return nil, err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(w.dir, "preload.cjs"), preload, 0o600),
		os.WriteFile(filepath.Join(w.dir, "bunfig.toml"), []byte(`preload = ["./preload.cjs"]`), 0o600),
	); err != nil {
		return nil, err
	}
	w.cmd = exec.CommandContext(ctx, l.argv[0], slices.Concat(l.argv[1:], []string{"--config", options})...)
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
	go w.supervise(ctx, &mcp.IOTransport{Reader: stdout, Writer: stdin, MaxLineLength: maxReply})
	return w, nil
}

// writeOptions keeps the endpoint's token off the command line, where every user could read it.
func writeOptions(path, url string) error {
	data, err := json.Marshal(map[string]any{
		"wsEndpoint":                    url,
		"usageStatistics":               false,
		"performanceCrux":               false,
		"experimentalStructuredContent": true,
		"filesystemRoot":                []string{"/"}, // the session checks each path against its caller's project
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// supervise owns the process from its handshake to its removal.
func (w *Worker) supervise(ctx context.Context, transport mcp.Transport) {
	defer close(w.done)
	late := time.AfterFunc(startTimeout, w.kill)
	client := mcp.NewClient(
		&mcp.Implementation{Name: "opencode-browser", Version: version.Number},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}},
	)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
	late.Stop()
	if err == nil {
		w.session = session
		close(w.ready)
		_ = session.Wait()
	}
	w.kill()
	_ = w.cmd.Wait()
	w.cleanUp()
	if err != nil {
		w.err = fault.New(fault.WorkerFailed, "the worker did not start; it said: %s", w.stderr.String()).Advise(startHint)
		close(w.ready)
	}
}

func (w *Worker) cleanUp() {
	w.kill()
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

// tail keeps the last of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 1000

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return text.Quote(text.Line(string(t.data), tailSize), tailSize)
}
