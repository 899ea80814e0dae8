package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Prefix starts the name of every setting.
const Prefix = "OPENCODE_BROWSER_"

// Env is the part of a client's environment that may leave it. Everything else,
// provider keys above all, never reaches the broker, the browser or a worker.
type Env map[string]string

// The variables that are passed on. A name ending in _ stands for a family.
var (
	// Basic is what any program needs.
	Basic = []string{"HOME", "PATH", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_"}
	// Network says how this machine reaches others.
	Network = []string{
		"http_proxy", "https_proxy", "all_proxy", "no_proxy", "auto_proxy",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	}
	// Desktop is what a window needs, and what leads to the keyring.
	Desktop = []string{
		"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS",
		"XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP", "XDG_SESSION_DESKTOP",
		"XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS", "XDG_CACHE_HOME", "XDG_STATE_HOME",
		"DESKTOP_SESSION", "KDE_FULL_SESSION", "KDE_SESSION_VERSION", "GNOME_DESKTOP_SESSION_ID",
		"GTK_THEME", "GTK_IM_MODULE", "QT_IM_MODULE", "XMODIFIERS", "GDK_SCALE", "GDK_DPI_SCALE",
		"XCURSOR_SIZE", "XCURSOR_THEME", "PULSE_SERVER",
	}
	ours = []string{Prefix, "GODEBUG", "GOTRACEBACK", "GORACE", "GOCOVERDIR"}
)

// ParseEnv keeps what may be passed on from a list such as os.Environ's.
func ParseEnv(environ []string) Env { return parseAll(environ).Only(Basic, Network, Desktop, ours) }

func parseAll(environ []string) Env {
	env := Env{}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); value != "" {
			env[name] = value
		}
	}
	return env
}

// Only returns the variables that are on one of the lists.
func (e Env) Only(lists ...[]string) Env {
	allowed := slices.Concat(lists...)
	kept := Env{}
	for name, value := range e {
		if slices.ContainsFunc(allowed, func(a string) bool {
			return a == name || strings.HasSuffix(a, "_") && strings.HasPrefix(name, a)
		}) {
			kept[name] = value
		}
	}
	return kept
}

// List returns the variables in the form that os/exec takes. It is never nil,
// which would mean "inherit everything".
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// LookPath finds a program on this environment's PATH, or checks a full path.
// Relative entries are skipped, so that a project cannot supply the program.
func (e Env) LookPath(name string) (string, bool) {
	if filepath.IsAbs(name) {
		return name, isProgram(name)
	}
	for _, dir := range filepath.SplitList(e["PATH"]) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && isProgram(path) {
			return path, true
		}
	}
	return "", false
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// XDG returns a base directory. The specification says to ignore a relative one.
func (e Env) XDG(name string, underHome ...string) string {
	if filepath.IsAbs(e[name]) {
		return e[name]
	}
	return filepath.Join(e["HOME"], filepath.Join(underHome...))
}

// Abs expands a leading ~ and resolves the path against dir.
func (e Env) Abs(dir, path string) string {
	if path = e.expand(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (e Env) expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return e["HOME"] + path[1:]
	}
	return path
}
