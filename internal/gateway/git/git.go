// Package git runs git for the gateway.
//
// No variable of the user's points it at another repository, it runs no monitor that a
// repository names, and it never refreshes the user's index.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command is git in a directory. Its paths are never patterns.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG") })
	return cmd
}

// Output runs a command. Its error has what git said.
func Output(cmd *exec.Cmd) (string, error) {
	var out strings.Builder
	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &said
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git: %w: %.300s", err, bytes.TrimSpace(said.Bytes()))
	}
	return out.String(), nil
}

// Fields splits what git prints under -z.
func Fields(output string) []string {
	fields := strings.Split(output, "\x00")
	return fields[:len(fields)-1]
}

// IsRoot reports whether a directory is the top of a repository.
func IsRoot(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// Root returns the top of the repository that a directory is in, or "".
func Root(dir string) string {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if IsRoot(dir) {
			return dir
		}
	}
	return ""
}
