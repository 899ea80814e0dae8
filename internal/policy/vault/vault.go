// Package vault fetches the values of the user's secrets, from their password manager or a file.
//
// It gives no command to a shell and stores nothing, and none of its errors holds a source's own words.
package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
)

const (
	// unlockTimeout allows for a fingerprint or a master password.
	unlockTimeout = time.Minute
	// A shorter value could not be masked without garbling every reply.
	minBytes, maxBytes = 3, 16 << 10
)

// Vault is one client's secrets.
type Vault struct {
	Client *config.Config
	// Variables are the client's that the commands need.
	Variables config.Env
}

// Check fails unless there is such a secret.
func (v Vault) Check(name string) error {
	if _, ok := v.Client.Secrets[name]; ok {
		return nil
	}
	err := fault.New(fault.SecretDenied, "there is no secret %s", text.Quote(name, 80))
	if len(v.Client.Secrets) == 0 {
		return err.Advise("The user has none. They can add one in %s, or sign in by hand at request_user.", v.Client.File)
	}
	return err.Advise("The secrets are %s.", strings.Join(slices.Sorted(maps.Keys(v.Client.Secrets)), ", "))
}

// For returns a secret's value, if it may be typed in a document of this origin.
func (v Vault) For(ctx context.Context, name, origin string) (string, error) {
	if err := v.Check(name); err != nil {
		return "", err
	}
	hosts := v.Client.Secrets[name].Hosts
	if u, err := url.Parse(origin); err != nil || u.Scheme != "http" && u.Scheme != "https" || !guard.Listed(hosts, u) {
		return "", fault.New(fault.SecretDenied, "the secret %q is for %s, and this field's frame is of %s", name, strings.Join(hosts, ", "), text.Quote(origin, 200)).
			Advise("Nothing was typed. That is the user's rule: tell them, and do not look for a way round.")
	}
	return v.Fetch(ctx, name)
}

// Fetch returns a secret's value, for whatever use.
func (v Vault) Fetch(ctx context.Context, name string) (string, error) {
	if err := v.Check(name); err != nil {
		return "", err
	}
	s := v.Client.Secrets[name]
	var data []byte
	var err error
	if s.File != "" {
		data, err = read(s.File)
	} else {
		data, err = v.run(ctx, s)
	}
	var value string
	if err == nil {
		value, err = valueIn(data)
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", fault.New(fault.SecretDenied, "the secret %q has no value: %s", name, text.Line(err.Error(), 300)).
			Advise("Tell the user. They may need to unlock their password manager, or to correct %s.", v.Client.File)
	}
	return value, nil
}

func read(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hold the call for ever
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	_ = f.SetDeadline(time.Now().Add(unlockTimeout)) // only a FIFO has one
	return io.ReadAll(io.LimitReader(f, maxBytes+1))
}

func (v Vault) run(ctx context.Context, s config.Secret) ([]byte, error) {
	program, ok := v.Client.Env.LookPath(s.Command[0])
	if !ok {
		return nil, fmt.Errorf("%s is not a program on the PATH", s.Command[0])
	}
	env := v.Client.Env.Only(config.Basic, config.Network, config.Desktop)
	maps.Copy(env, s.Variables(v.Variables))
	ctx, cancel := context.WithTimeout(ctx, unlockTimeout)
	defer cancel()
	group, release, err := startGroup()
	if err != nil {
		return nil, err
	}
	defer release()
	out := capped{full: cancel}
	cmd := exec.CommandContext(ctx, program, s.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout = filepath.Dir(v.Client.File), env.List(), &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGKILL) }
	cmd.WaitDelay = 100 * time.Millisecond // it may have started an agent that keeps its output open
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay), out.data.Len() > maxBytes:
		return out.data.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not finish within %v", s.Command[0], unlockTimeout)
	default:
		return nil, fmt.Errorf("%s failed (%w); run by hand, it will say why", s.Command[0], err)
	}
}

// capped calls full once it has too much.
type capped struct {
	data bytes.Buffer
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.data.Len() > maxBytes {
		c.full()
		return len(p), nil
	}
	return c.data.Write(p)
}

// valueIn drops the line ends that an editor or a command adds.
func valueIn(data []byte) (string, error) {
	if len(data) > maxBytes {
		return "", fmt.Errorf("its source gives over %d KiB", maxBytes>>10)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	value := strings.TrimRight(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r\n")
	switch {
	case err != nil || strings.ContainsRune(value, 0):
		return "", errors.New("its source is not UTF-8 text")
	case len(strings.TrimSpace(value)) < minBytes:
		return "", fmt.Errorf("its source is empty, or under %d characters", minBytes)
	}
	return value, nil
}
