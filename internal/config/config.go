// Package config turns a client's environment into one validated struct.
//
// It reads no global state but the file system, so the broker can work out each
// client's configuration exactly as that client would. It never writes.
package config

import (
	"cmp"
	"fmt"
	"log/slog"
	"os/user"
	"strconv"
	"time"

	"github.com/kballard/go-shellquote"
)

// Config is one client's settings. Each comment gives the variable, without its
// prefix, and the default.
type Config struct {
	Env Env
	// Dir is the client's working directory.
	Dir string
	// Program is the client's own executable, if it said.
	Program string

	Browser Browser
	Limits  Limits
	Paths   Paths

	Downstream []string   // DOWNSTREAM_COMMAND, the packaged worker
	OpenCode   string     // OPENCODE, the one on the PATH; it can run the worker
	Log        slog.Level // LOG, info
}

// Browser is what the client that starts the browser decides for everyone. It is stored.
type Browser struct {
	Executable string        `json:"executable"` // EXECUTABLE, detected
	Profile    string        `json:"profile"`    // PROFILE, a directory per brand; canonical
	Headless   bool          `json:"headless"`   // HEADLESS, false
	Port       int           `json:"port"`       // CDP_PORT, none
	Args       []string      `json:"args"`       // ARGS, none
	Startup    time.Duration `json:"startup"`    // STARTUP_SECONDS, 20
	Linger     time.Duration `json:"linger"`     // LINGER_SECONDS, 3
	MaxWorkers int           `json:"maxWorkers"` // MAX_WORKERS, 8

	Brand Brand `json:"brand"`
	// Confined says that it runs in a Snap or a Flatpak.
	Confined bool `json:"confined"`
}

// Load validates the environment of a client that runs in dir.
func Load(env Env, dir string) (*Config, error) {
	if env["HOME"] == "" {
		env = env.Only(Basic, Network, Desktop, ours) // a copy
		if u, err := user.Current(); err == nil {
			env["HOME"] = u.HomeDir
		}
	}
	p := &parser{env: env, dir: dir}
	c := &Config{
		Env: env,
		Dir: dir,
		Browser: Browser{
			Headless:   p.boolean("HEADLESS"),
			Port:       p.integer("CDP_PORT", 0, 1, 65535),
			Args:       p.words("ARGS"),
			Startup:    p.deadline("STARTUP_SECONDS", 20),
			Linger:     p.duration("LINGER_SECONDS", 3, time.Second),
			MaxWorkers: p.integer("MAX_WORKERS", 8, 1, 1000),
		},
		Limits:     p.limits(),
		Downstream: p.words("DOWNSTREAM_COMMAND"),
		OpenCode:   cmp.Or(p.path("OPENCODE"), "opencode"),
	}
	_ = c.Log.UnmarshalText([]byte(p.choice("LOG", "info", "debug", "warn", "error"))) // choice has checked it
	if p.err != nil {
		return nil, p.err
	}
	in, err := p.findBrowser()
	if err != nil {
		return nil, err
	}
	c.Browser.Executable, c.Browser.Brand, c.Browser.Confined = in.program, in.product.brand, in.box != sandbox{}
	if c.Browser.Profile, err = p.profile(in); err != nil {
		return nil, err
	}
	c.Paths = p.paths(c.Browser.Profile)
	return c, nil
}

// sets reports whether the client gave the variable a value.
func (c *Config) sets(name string) bool { return (&parser{env: c.Env}).value(name) != "" }

// Overruled lists, as NAME=value, the settings of a running browser that are not
// what this client asked for. One who says nothing is taken to want a window.
func (c *Config) Overruled(running Browser) []string {
	var overruled []string
	asked := c.Browser.variables()
	for i, v := range running.variables() {
		if v != asked[i] && (c.sets(v[0]) || v[0] == "HEADLESS") {
			overruled = append(overruled, fmt.Sprintf("%s%s=%q", Prefix, v[0], v[1]))
		}
	}
	return overruled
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
