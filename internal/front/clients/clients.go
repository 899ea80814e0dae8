// Package clients adds the adapter to other MCP clients' settings, and takes it out again.
//
// It uses a client's own command where there is one. It never touches a server that is not ours,
// nor any other part of a file.
package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	// server is what the clients call it.
	server = "browser"
	// Adapter is the name of its program.
	Adapter = "opencode-browser-mcp"
)

// client is one program's way of listing servers.
type client interface {
	// entry returns what its server of our name runs, or "" if it has none.
	entry(context.Context) (command string, err error)
	add(ctx context.Context, adapter string) error
	// repoint changes what the entry runs, and nothing else of it.
	repoint(ctx context.Context, adapter string) error
	remove(context.Context) error
}

// Names are those of the clients.
var Names = []string{"claude", "codex", "cursor", "vscode"}

func find(name string) (client, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	settings, _ := os.UserConfigDir() // there is a home
	i := slices.Index(Names, strings.ToLower(name))
	if i < 0 {
		return nil, fmt.Errorf("%s is none of %s", text.Quote(name, 60), strings.Join(Names, ", "))
	}
	return []client{
		claude{
			file{filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), "mcpServers"},
			hooks(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")),
		},
		codex(filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")),
		file{filepath.Join(home, ".cursor", "mcp.json"), "mcpServers"},
		vscode{file{filepath.Join(settings, "Code", "User", "mcp.json"), "servers"}},
	}[i], nil
}

// ours returns a client and the adapter that it runs, or "".
func ours(ctx context.Context, name string) (c client, command string, err error) {
	if c, err = find(name); err == nil {
		command, err = c.entry(ctx)
	}
	if err == nil && command != "" && filepath.Base(command) != Adapter {
		err = fmt.Errorf("the server %q in %s is %s, which is not ours; nothing was changed", server, name, text.Quote(command, 300))
	}
	return c, command, err
}

// Options are the person's choices for Install.
type Options struct {
	// NoApprovals has Codex run browser actions without asking.
	NoApprovals bool
}

// Install has a client run the adapter at a path, and says what it did. An entry that is there keeps whatever the user has added to it.
func Install(ctx context.Context, name, adapter string, options Options) (string, error) {
	c, command, err := ours(ctx, name)
	if err != nil {
		return "", err
	}
	said := fmt.Sprintf("%s has the server %q already, as %s.", name, server, text.Line(command, 300))
	if _, broken := exec.LookPath(command); broken != nil && !strings.Contains(command, "${") { // which the client fills in
		change := c.repoint
		if command == "" {
			change = c.add
		}
		if err := change(ctx, adapter); err != nil {
			return "", err
		}
		if now, err := c.entry(ctx); now != adapter {
			return "", errors.Join(fmt.Errorf("%s did not take the server", name), err)
		}
		said = fmt.Sprintf("Added the server %q to %s. Restart it to browse.", server, name)
	}
	var more string
	switch c := c.(type) {
	case codex:
		more, err = c.complete(options)
	case claude:
		if more, err = c.hooks.add(); err != nil {
			err = fmt.Errorf("%s\nIts subagents will share their tabs, because %w\nCorrect that file, and install again", said, err)
		}
	}
	return said + more, err
}

// Uninstall undoes Install.
func Uninstall(ctx context.Context, name string) (string, error) {
	c, command, err := ours(ctx, name)
	if err != nil {
		return "", err
	}
	var more string
	if c, ok := c.(claude); ok { // first, since a hook with no server fails each time
		if more, err = c.hooks.remove(); err != nil {
			return "", err
		}
	}
	if command == "" {
		return fmt.Sprintf("%s has no server %q.", name, server) + more, nil
	}
	return fmt.Sprintf("Removed the server %q from %s. Your logins are kept.", server, name) + more, c.remove(ctx)
}

// UninstallAll undoes Install in each client that runs this adapter, or one that has gone. Another copy's entry stays.
func UninstallAll(ctx context.Context, adapter string) (said []string, failures error) {
	for _, name := range Names {
		_, command, err := ours(ctx, name) // a client that is not there, or has another server, has nothing to undo
		if err != nil || command == "" || strings.Contains(command, "${") {
			continue
		}
		if found, err := exec.LookPath(command); err == nil && !sameCopy(found, adapter) {
			continue
		}
		if line, err := Uninstall(ctx, name); err != nil {
			failures = errors.Join(failures, err)
		} else {
			said = append(said, line)
		}
	}
	return said, failures
}

// sameCopy reports whether a command leads to an adapter: by links, or by the launcher of the npm package that holds it.
func sameCopy(command, adapter string) bool {
	command = config.Canonical(command)
	return command == adapter || config.Within(adapter, filepath.Dir(filepath.Dir(command))) && filepath.Base(filepath.Dir(filepath.Dir(command))) == Adapter
}

// run returns what a client's command prints, or an error with what it complained of.
func run(ctx context.Context, program string, args ...string) ([]byte, error) {
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("`%s %s` failed: %s", program, text.Line(strings.Join(args, " "), 300), text.Line(string(failed.Stderr)+string(out), 1000))
	} else if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is not on the PATH", program)
	}
	return out, err
}

// orByHand adds to the failure of a client's command how to remove the server without it.
func orByHand(err error, settings string) error {
	if err != nil {
		return fmt.Errorf("%w, so the server %q is still in %s; put that right, or delete it there", err, server, settings)
	}
	return nil
}

// vscode has a command to add a server, and none to remove one.
type vscode struct{ file }

func (v vscode) add(ctx context.Context, adapter string) error {
	if _, err := exec.LookPath("code"); err != nil {
		return v.file.add(ctx, adapter)
	}
	_, err := run(ctx, "code", "--add-mcp", text.Marshal(map[string]string{"name": server, "type": "stdio", "command": adapter}))
	return err
}
