package ipc

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	brokerName = "opencode-browser"
	// startTimeout covers an old broker that is still closing its browser.
	startTimeout = 30 * time.Second
	// The pause between attempts doubles from the first to the last.
	firstPause, lastPause = 10 * time.Millisecond, 500 * time.Millisecond
)

// Connect dials the profile's broker, starting one if there is none or only an older one.
// Clients that do so at once each start one, and all but the one that gets the lock exit.
func Connect(ctx context.Context, cfg *config.Config, hello Hello) (*Client, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fault.New(fault.BrokerLost, "no broker answered within %v", startTimeout).
			Advise("Another process holds %s. See %s.", cfg.Paths.Lock(), cfg.Paths.Log()))
	defer cancel()

	client, err := dial(ctx, cfg, hello, true)
	for pause := firstPause; errors.Is(err, ErrNoBroker); pause = min(2*pause, lastPause) {
		if err := start(ctx, cfg); err != nil {
			return nil, err
		}
		if client, err = dial(ctx, cfg, hello, true); !errors.Is(err, ErrNoBroker) {
			break
		}
		select {
		case <-time.After(pause):
			client, err = dial(ctx, cfg, hello, true)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return client, err
}

// start runs a broker and waits until it listens or exits. Either closes its
// standard output, to which it writes nothing but a reason for failing.
func start(ctx context.Context, cfg *config.Config) error {
	path, err := findBroker(cfg.Env)
	if err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	defer context.AfterFunc(ctx, func() { _ = r.Close() })()

	cmd := exec.CommandContext(ctx, path, "serve", "--detach")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = cfg.Dir, cfg.Env.List(), w, w
	err = cmd.Run()
	_ = w.Close()
	report, _ := io.ReadAll(io.LimitReader(r, 64<<10))
	switch failure := new(fault.Error); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case json.Unmarshal(report, failure) == nil && failure.Code != "":
		return failure
	case len(report) > 0:
		err = errors.New(text.Line(string(report), 500))
	case err == nil:
		return nil
	}
	return fault.New(fault.BrokerLost, "%s did not start: %v", path, err).Advise("Run `%s serve` to see why.", brokerName)
}

// findBroker prefers the binary that was built with this one. If an upgrade has taken that away,
// the name by which this was started may lead to the new one.
func findBroker(env config.Env) (string, error) {
	self, _ := os.Executable()
	started, _ := env.LookPath(os.Args[0])
	for _, program := range []string{self, started} {
		if path, ok := env.LookPath(filepath.Join(filepath.Dir(config.Canonical(program)), brokerName)); ok && program != "" {
			return path, nil
		}
	}
	if path, ok := env.LookPath(brokerName); ok {
		return path, nil
	}
	if _, err := os.Stat(self); err != nil {
		return "", fault.New(fault.BrokerLost, "%s has gone since it was started, as in an upgrade, and %s with it", self, brokerName).Advise("Restart the client.")
	}
	return "", fault.New(fault.BrokerLost, "%s is neither beside this program nor on the PATH", brokerName).
		Advise("Run `make build` in the checkout, or install the package again.")
}

// Detach runs this program again with args, in a session of its own. The caller
// must then exit: that is the second fork, without which OpenCode would end the
// broker along with the client that happened to start it.
func Detach(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// ReportReady tells the client that started this broker that it listens. From
// then on whatever the process prints, a crash included, goes to log.
func ReportReady(log *os.File) error {
	return errors.Join(unix.Dup2(int(log.Fd()), unix.Stdout), unix.Dup2(int(log.Fd()), unix.Stderr))
}

// ReportFailure tells the client that started this broker why it cannot run.
func ReportFailure(err error) {
	_ = json.NewEncoder(os.Stdout).Encode(fault.From(err))
}
