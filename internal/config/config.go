// Package config turns a client's environment into one validated struct.
//
// It reads no global state but the file system, so the broker can work out each
// client's configuration exactly as that client would. It never writes.
package config

import (
	"log/slog"
	"os/user"
	"time"
)

// Config is one client's settings. Each comment gives the variable, without its
// prefix, and the default.
type Config struct {
	Env Env
	// Dir is the client's working directory.
	Dir string

	Browser Browser
	Paths   Paths

	Linger     time.Duration // LINGER_SECONDS, 3
	Downstream []string      // DOWNSTREAM_COMMAND, the packaged worker
	MaxPages   int           // MAX_PAGES, 5
	Operation  time.Duration // OPERATION_SECONDS, 540
	Log        slog.Level    // LOG, info
}

// Browser says what to launch.
type Browser struct {
	Executable string // EXECUTABLE, detected
	Brand      Brand
	Profile    string        // PROFILE, a directory per brand; canonical
	Headless   bool          // HEADLESS, false
	Args       []string      // ARGS, none
	Startup    time.Duration // STARTUP_SECONDS, 20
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
			Headless: p.boolean("HEADLESS"),
			Args:     p.words("ARGS"),
			Startup:  p.deadline("STARTUP_SECONDS", 20),
		},
		Linger:     p.duration("LINGER_SECONDS", 3, time.Second),
		Downstream: p.words("DOWNSTREAM_COMMAND"),
		MaxPages:   p.integer("MAX_PAGES", 5, 1, 1000),
		Operation:  p.deadline("OPERATION_SECONDS", 540),
	}
	_ = c.Log.UnmarshalText([]byte(p.choice("LOG", "info", "debug", "warn", "error"))) // choice has checked it
	if p.err != nil {
		return nil, p.err
	}
	var err error
	if c.Browser.Executable, c.Browser.Brand, err = p.findBrowser(); err != nil {
		return nil, err
	}
	c.Browser.Profile = p.profile(c.Browser.Brand)
	c.Paths = p.paths(c.Browser.Profile)
	return c, nil
}
