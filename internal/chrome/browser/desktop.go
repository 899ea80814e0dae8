package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// desktopTimeout bounds a question to the login session's services.
const desktopTimeout = 3 * time.Second

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// displayVariables describe one display, and make no sense mixed with another's.
var displayVariables = []string{"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"}

// Environment returns the browser's environment: the client's, and what that
// lacks from the user's login session. A client started by ssh, tmux or an editor
// often has neither the display nor the way to the keyring.
func Environment(client config.Env) config.Env {
	env := client.Only(config.Basic, config.Network, config.Desktop)
	login := loginEnvironment(client).Only(config.Desktop)
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY"} {
		if env[name] != "" && env[name] != login[name] {
			for _, name := range displayVariables {
				delete(login, name)
			}
		}
	}
	for name, value := range login {
		if env[name] == "" {
			env[name] = value
		}
	}
	if bus := filepath.Join(env["XDG_RUNTIME_DIR"], "bus"); env[busVariable] == "" && filepath.IsAbs(bus) {
		if _, err := os.Stat(bus); err == nil {
			env[busVariable] = "unix:path=" + bus
		}
	}
	return withUTF8(env)
}

// withUTF8 gives a browser on Linux a locale in which it can read any file's name. MCP clients often pass on none.
func withUTF8(env config.Env) config.Env {
	ask := exec.Command("locale", "charmap") // a locale may be named and not installed
	ask.Env = env.List()
	if said, _ := ask.CombinedOutput(); runtime.GOOS == "linux" && string(said) != "UTF-8\n" {
		// Chromium takes its language from the first of these that is set, so that stays as it was.
		env["LANGUAGE"] = cmp.Or(env["LANGUAGE"], env["LC_ALL"], env["LC_MESSAGES"], env["LANG"])
		env["LC_ALL"] = "C.UTF-8"
	}
	return env
}

// loginEnvironment asks systemd. It returns nothing where there is none.
func loginEnvironment(client config.Env) config.Env {
	systemctl, ok := client.LookPath("systemctl")
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), desktopTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, systemctl, "--user", "show-environment")
	cmd.Env = append([]string{fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/%d", os.Getuid())}, client.Only(config.Basic, config.Desktop).List()...)
	cmd.WaitDelay = straggleTime
	out, _ := cmd.Output()

	var variables []string
	for line := range strings.Lines(string(out)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if quoted, ok := strings.CutPrefix(value, "$'"); ok {
			value, _ = strconv.Unquote(`"` + strings.NewReplacer(`\'`, `'`, `"`, `\"`).Replace(strings.TrimSuffix(quoted, "'")) + `"`)
		}
		variables = append(variables, name+"="+value)
	}
	return config.ParseEnv(variables)
}
