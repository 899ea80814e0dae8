// Package config turns a client's variables, its plugin options and the user's file into one validated struct.
//
// It reads no global state but the file system, so the broker can work out each
// client's configuration exactly as that client would. It never writes.
package config

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
)

// Config is one client's [Settings]. It does not change once it is loaded.
type Config struct {
	Env Env
	// Dir is the client's working directory.
	Dir string
	// Program is the client's own executable, if it said.
	Program string

	Browser Browser
	Limits  Limits
	Paths   Paths

	Downstream []string
	// OpenCode can run the worker.
	OpenCode string
	Log      slog.Level

	// Secrets are by name.
	Secrets map[string]Secret

	// File is where the user's file is, or would be.
	File string
	// Values has what the sources gave each setting, by its name. The last counts.
	Values map[string][]Value

	home     string
	content  []byte // of the file
	salvaged bool
	attach   any // a boolean, or where
}

// Browser is what the client that starts the browser decides for everyone. It is stored.
type Browser struct {
	Executable string `json:"executable"`
	// Profile is canonical.
	Profile    string        `json:"profile"`
	Headless   bool          `json:"headless"`
	Port       int           `json:"port"`
	Args       []string      `json:"args"`
	Startup    time.Duration `json:"startup"`
	Linger     time.Duration `json:"linger"`
	MaxWorkers int           `json:"maxWorkers"`

	// Attach has the data directories, or the address, at which the person's own browser may be running.
	Attach []string `json:"attach,omitempty"`

	Brand Brand `json:"brand"`
	// Edition is the brand, or a name such as "chrome-beta" or "vivaldi".
	Edition string `json:"edition,omitempty"`
	// Confined says that it runs in a Snap or a Flatpak.
	Confined bool `json:"confined"`
	// Snap says which.
	Snap bool `json:"snap,omitzero"`
}

// Load is [Read], and then finds the browser and its profile.
func Load(env Env, dir string) (*Config, error) {
	c, err := Read(env, dir)
	if err != nil {
		return nil, err
	}
	return c.locate()
}

// Salvage is Load for whoever only looks at a broker or stops it. If a setting is wrong, it keeps just those
// that say which broker that is, and [Config.Current] gives the error.
func Salvage(env Env, dir string) (*Config, error) {
	c, err := Load(env, dir)
	if !fault.Has(err, fault.ConfigInvalid) {
		return c, err
	}
	if c, err = read(env, dir, true); err != nil {
		return nil, err
	}
	return c.locate()
}

// locating reads as much of a JSON object as says where the broker is.
func locating(data []byte) ([]jsonc.Member, error) {
	members, _ := jsonc.Members(data)
	return slices.DeleteFunc(members, func(m jsonc.Member) bool {
		return m.Key != "home" && m.Key != "profile" && m.Key != "executable" && m.Key != "attach"
	}), nil
}

func (c *Config) locate() (*Config, error) {
	if c.attach != false {
		return c.locateRunning()
	}
	in, err := c.findBrowser()
	if err != nil {
		return nil, err
	}
	c.Browser.Executable, c.Browser.Brand, c.Browser.Confined = in.program, in.product.brand, in.box != sandbox{}
	c.Browser.Edition, c.Browser.Snap = in.edition, in.box.snap != ""
	if c.Browser.Profile, err = c.profile(in); err != nil {
		return nil, err
	}
	c.Paths = c.paths()
	return c, nil
}

// Read validates the settings of a client that runs in dir.
func Read(env Env, dir string) (*Config, error) { return read(env, dir, false) }

func read(env Env, dir string, salvage bool) (*Config, error) {
	members := jsonc.Members
	if salvage {
		members = locating
	}
	if env["HOME"] == "" {
		env = env.Only(Basic, Network, Desktop, ours) // a copy
		if u, err := user.Current(); err == nil {
			env["HOME"] = u.HomeDir
		}
	}
	from := func(values ...[]given) (*Config, error) {
		c := &Config{Env: env, Dir: dir, OpenCode: "opencode", Values: map[string][]Value{}}
		return c, c.take(slices.Concat(defaults(), slices.Concat(values...)))
	}
	options, err := env.options(members, dir)
	if err != nil {
		return nil, err
	}
	client, err := from(options, env.variables(dir))
	if err != nil {
		return nil, err
	}
	file := filepath.Join(cmp.Or(client.home, env.configDir()), fileName)
	content, err := readFile(file)
	if err != nil && !salvage {
		return nil, err
	}
	filed, err := fileValues(members, file, content)
	if err != nil {
		return nil, err
	}
	floor, err := from(filed)
	if err != nil {
		return nil, err
	}
	c, err := from(filed, options, env.variables(dir))
	if err != nil {
		return nil, err
	}
	c.File, c.content, c.salvaged, c.Limits = file, content, salvage, c.Limits.narrowRules(floor)
	listed, _ := members(content) // it has been read once
	c.Secrets, err = env.readSecrets(file, listed)
	return c, err
}

// Current returns c, or what it has become if the file has changed.
func (c *Config) Current() (*Config, error) {
	if content, err := readFile(c.File); err == nil && !c.salvaged && bytes.Equal(content, c.content) {
		return c, nil
	}
	now, err := Load(c.Env, c.Dir)
	if err == nil {
		now.Program = c.Program
	}
	return now, err
}

// sets reports whether the user gave a setting a value.
func (c *Config) sets(name string) bool {
	return slices.ContainsFunc(c.Values[name], func(v Value) bool { return v.Source != FromDefault })
}

// Overruled lists, as NAME=value, the settings of a running browser that are not
// what this client asked for. One who says nothing is taken to want a window.
func (c *Config) Overruled(running Browser) []string {
	var overruled []string
	if running.Attach != nil {
		return nil
	}
	asked := c.Browser.variables()
	for i, v := range running.variables() {
		if v != asked[i] && (c.sets(v[0]) || v[0] == "HEADLESS") {
			overruled = append(overruled, fmt.Sprintf("%s%s=%q", Prefix, v[0], v[1]))
		}
	}
	return overruled
}

// Unused lists the settings that the user gave, and that only a browser of our own starting can follow.
func (c *Config) Unused() (places []string) {
	for _, name := range []string{"HEADLESS", "CDP_PORT", "ARGS"} {
		if c.Browser.Attach != nil && c.sets(name) {
			places = append(places, c.place(name))
		}
	}
	return places
}

func (b Browser) variables() [][2]string {
	port := ""
	if b.Port != 0 {
		port = strconv.Itoa(b.Port)
	}
	return [][2]string{
		{"EXECUTABLE", b.Executable},
		{"HEADLESS", strconv.FormatBool(b.Headless)},
		{"CDP_PORT", port},
		{"ARGS", shellquote.Join(b.Args...)},
		{"LINGER_SECONDS", fmt.Sprint(b.Linger.Seconds())},
		{"MAX_WORKERS", strconv.Itoa(b.MaxWorkers)},
	}
}
