package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

const appName = "opencode-browser-mcp"

// everyday stands for the profile that a browser uses when a person starts it.
const everyday = "everyday"

// WorkerPrefix starts the name of each worker's directory in [Paths.Runtime].
const WorkerPrefix = "worker-"

// maxSocketPath is the shortest limit among the supported systems, macOS's.
const maxSocketPath = 103

// Paths are where one profile's broker keeps its files.
type Paths struct {
	// Home is inside the profile, where clients meet whatever their environment.
	// It holds the lock, the note of the socket's path, and the state.
	Home string
	// Runtime holds the socket, the browser's pipes and the workers' directories.
	// It goes when the broker does.
	Runtime string
	// Data holds the log and the files that sessions made.
	Data string
}

// Lock is held by the broker for as long as it runs.
func (p Paths) Lock() string { return filepath.Join(p.Home, "broker.lock") }

// Note tells clients where the lock's holder listens.
func (p Paths) Note() string { return filepath.Join(p.Home, "broker.json") }

// State records who owns which tab.
func (p Paths) State() string { return filepath.Join(p.Home, "state.json") }

// Browser records how to find the running browser again.
func (p Paths) Browser() string { return filepath.Join(p.Home, "browser.json") }

// SignIns records the sign-ins that are open, and nothing that they hold.
func (p Paths) SignIns() string { return filepath.Join(p.Home, "signins.json") }

// Socket is where a broker started with this configuration listens.
func (p Paths) Socket() string { return filepath.Join(p.Runtime, "broker.sock") }

// Log is the broker's log.
func (p Paths) Log() string { return filepath.Join(p.Data, "broker.log") }

// Journal is the directory of what each session did.
func (p Paths) Journal() string { return filepath.Join(p.Data, "journal") }

// OldAudit is where release 0.1 logged each action. It is only read.
func (p Paths) OldAudit() string { return filepath.Join(p.Data, "audit.jsonl") }

// Output holds a directory for each session that saved a file without naming it.
func (p Paths) Output() string { return filepath.Join(p.Data, "output") }

// Compiled holds the PDF reader's code, as it was compiled for this machine.
func (p Paths) Compiled() string { return filepath.Join(p.Data, "compiled") }

// ProfileLink leads to the profile, for whoever has other settings by now.
func (p Paths) ProfileLink() string { return filepath.Join(p.Data, "profile") }

// Siblings returns c as it would be with each other profile that a broker of its instance has served.
func (c *Config) Siblings() (siblings []*Config) {
	dirs, _ := os.ReadDir(filepath.Dir(c.Paths.Data))
	for _, dir := range dirs {
		profile, err := os.Readlink(Paths{Data: filepath.Join(filepath.Dir(c.Paths.Data), dir.Name())}.ProfileLink())
		if sibling := *c; err == nil && profile != c.Browser.Profile {
			sibling.Browser.Profile = profile
			sibling.Paths = sibling.paths()
			siblings = append(siblings, &sibling)
		}
	}
	return siblings
}

// closedByDefault names the brands that take no debugging flag on their everyday profiles.
var closedByDefault = map[Brand]string{Chrome: "Google Chrome", Edge: "Microsoft Edge"}

func (c *Config) profile(in installation) (string, error) {
	brand, home, own := in.product.brand, c.home, Canonical(in.everyday(c.Env))
	var profile string
	switch {
	case c.Browser.Profile == everyday:
		profile = own
	case c.Browser.Profile != "":
		profile = c.Browser.Profile
	case in.box != sandbox{} && home != "":
		profile = filepath.Join(in.box.data(c.Env), appName+"-"+Key(home))
	case in.box != sandbox{}:
		profile = filepath.Join(in.box.data(c.Env), appName)
	case home != "":
		profile = in.dedicated(filepath.Join(home, "profiles"))
	default:
		profile = in.dedicated(c.Env.configDir())
	}
	if profile = Canonical(profile); profile == own && closedByDefault[brand] != "" {
		return "", fault.New(fault.ConfigInvalid, "%s is %s's default directory, where %[2]s 136 and newer refuses to be debugged", c.place("PROFILE"), closedByDefault[brand]).
			Advise("Unset it and sign in once in the dedicated profile, or use another browser's everyday profile.")
	}
	return profile, nil
}

func (e Env) configDir() string { return filepath.Join(e.XDG("XDG_CONFIG_HOME", ".config"), appName) }

func (c *Config) paths() Paths {
	profile := c.Browser.Profile
	key := Key(profile)
	paths := Paths{
		Home: filepath.Join(profile, appName),
		Data: filepath.Join(c.Env.XDG("XDG_STATE_HOME", ".local", "state"), appName, key),
	}
	if home := c.home; home != "" {
		paths.Runtime, paths.Data = filepath.Join(home, "run", key), filepath.Join(home, "state", key)
	} else if dir := c.Env["XDG_RUNTIME_DIR"]; filepath.IsAbs(dir) && writable(dir) {
		paths.Runtime = filepath.Join(dir, "opencode-browser-"+key)
	}
	if paths.Runtime == "" || len(paths.Socket()) > maxSocketPath {
		// Not TMPDIR, which can be long, or private to one client and gone with it.
		paths.Runtime = fmt.Sprintf("/tmp/opencode-browser-%d-%s", os.Getuid(), key)
	}
	return paths
}

// Key makes a short file name that stands for any string.
func Key(s string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(s))) }

// Canonical resolves the symbolic links in as much of an absolute path as exists.
func Canonical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Canonical(parent), filepath.Base(path))
	}
	return path
}

// Within reports whether a clean path is one of the directories, or is below one.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return dir != "" && (path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/"))
	})
}

// Private returns the directories that hold browsers' profiles and our own state, and the user's file.
func (c *Config) Private() []string {
	paths := append(c.Env.Private(), c.Browser.Profile, c.Paths.Runtime, c.Paths.Data, c.File, c.Identities())
	for _, s := range c.Secrets {
		paths = append(paths, s.File)
	}
	return slices.DeleteFunc(append(paths, c.Browser.Attach...), func(path string) bool { return !filepath.IsAbs(path) })
}

// Identities is the directory of named sign-ins.
func (c *Config) Identities() string { return filepath.Join(filepath.Dir(c.File), "identities") }

// Private returns those of [Config.Private] that do not depend on the choice of browser.
func (e Env) Private() []string {
	dirs := []string{e.configDir(), filepath.Join(e.XDG("XDG_STATE_HOME", ".local", "state"), appName)}
	for _, p := range products {
		for _, channel := range append([]string{""}, channels...) {
			dirs = append(dirs, installation{product: p, edition: string(p.brand) + "-" + channel}.everyday(e))
		}
	}
	for _, maker := range others {
		dirs = append(dirs, installation{product: products[0], edition: maker}.everyday(e))
	}
	return dirs
}

func writable(dir string) bool { return unix.Access(dir, unix.W_OK|unix.X_OK) == nil }

// CheckoutOf returns the top of the git checkout that a directory is in, or "".
func CheckoutOf(dir string) string {
	for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
