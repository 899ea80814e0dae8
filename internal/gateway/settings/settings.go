// Package settings reads the gateway's configuration.
//
// It reads the user's file and environment, and never a file of a project.
package settings

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"log/slog"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/logfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	appName       = "opencode-gateway"
	fileVariable  = "OPENCODE_GATEWAY_CONFIG"
	formatVersion = 1
	// MaxTimeout is the longest that a run may be given.
	MaxTimeout = time.Hour
)

// Millis is a duration in the file.
type Millis int

// Duration converts it.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Settings are explained, with their defaults, in docs/gateway.md. Paths are absolute.
type Settings struct {
	Version   int `json:"version"`
	Workspace struct {
		DefaultCwd   string   `json:"defaultCwd"`
		AllowedRoots []string `json:"allowedRoots"`
	} `json:"workspace"`
	OpenCode OpenCode `json:"opencode"`
	Defaults struct {
		Agent   string `json:"agent"`
		Model   string `json:"model"`
		Timeout Millis `json:"timeout"`
	} `json:"defaults"`
	Security struct {
		ExtraProtectedPatterns []string `json:"extraProtectedPatterns"`
		UnprotectedPatterns    []string `json:"unprotectedPatterns"`
		AllowedDirectories     []string `json:"allowedDirectories"`
	} `json:"security"`
	Log struct {
		Level string `json:"level"`
	} `json:"log"`
	Serve Serve `json:"serve"`

	// File is where they were looked for.
	File string `json:"-"`
	// ConfigDir and StateDir are the gateway's own.
	ConfigDir string `json:"-"`
	StateDir  string `json:"-"`

	env config.Env
}

// OpenCode says which OpenCode to use.
type OpenCode struct {
	Binary       string `json:"binary"`
	URL          string `json:"url"`
	Username     string `json:"username"`
	Password     string `json:"password"`
	Port         int    `json:"port"`
	MaxServers   int    `json:"maxServers"`
	StartTimeout Millis `json:"startTimeout"`
}

// Defaults returns the settings as they are with no file, and where that is to be.
func Defaults() (*Settings, error) {
	env := config.ParseEnv(os.Environ())
	s := &Settings{
		Version:   formatVersion,
		ConfigDir: filepath.Join(env.XDG("XDG_CONFIG_HOME", ".config"), appName),
		StateDir:  filepath.Join(env.XDG("XDG_STATE_HOME", ".local", "state"), appName),
		// OpenCode's first start installs a library, and waits 70 s for a registry that is out of reach.
		OpenCode: OpenCode{Username: "opencode", MaxServers: 4, StartTimeout: 120_000},
		env:      env,
	}
	s.Defaults.Timeout, s.Log.Level, s.Serve = 600_000, "info", defaultServe(s.StateDir)
	if !filepath.IsAbs(s.StateDir) || !filepath.IsAbs(s.ConfigDir) {
		return nil, problem.New(problem.ConfigInvalid, "HOME is not set")
	}

	s.File, _ = filepath.Abs(s.Expand(cmp.Or(os.Getenv(fileVariable), filepath.Join(s.ConfigDir, "config.json"))))
	return s, nil
}

// Load reads the settings. There need be no file, unless one is named.
func Load() (*Settings, error) {
	s, err := Defaults()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(s.File)
	if err == nil {
		err = s.decode(data)
	} else if os.Getenv(fileVariable) == "" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, problem.New(problem.ConfigInvalid, "%s: %v", s.File, err)
	}
	return s, nil
}

// Expand replaces a leading ~ by the home directory.
func (s *Settings) Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return s.env["HOME"] + path[1:]
	}
	return path
}

// Binary returns the OpenCode to start.
func (s *Settings) Binary() (string, error) {
	name := s.Expand(cmp.Or(s.OpenCode.Binary, os.Getenv("OPENCODE_BIN"), "opencode"))
	if path, ok := s.env.LookPath(name); ok {
		return path, nil
	}
	return "", problem.New(problem.OpenCodeNotAvailable,
		"%q is not a program; run `npm install -g opencode-ai`, or give its full path as opencode.binary in %s", name, s.File)
}

// Private returns the places that hold keys and logins. No agent's file tools may
// use them, even if they are in its workspace.
func (s *Settings) Private() []string {
	paths := []string{
		s.File, s.ConfigDir, s.StateDir, s.Serve.SecretFile, s.Serve.CredentialsFile,
		filepath.Join(s.env.XDG("XDG_CONFIG_HOME", ".config"), "opencode"),
		filepath.Join(s.env.XDG("XDG_DATA_HOME", ".local", "share"), "opencode"),
	}
	paths = append(paths, s.env.Private()...)
	for i, path := range paths {
		paths[i] = config.Canonical(path)
	}
	return paths
}

var levels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// OpenLog opens the gateway's log. The caller must close the file.
func (s *Settings) OpenLog() (*logfile.File, *slog.Logger, error) {
	file, err := logfile.Open(filepath.Join(s.StateDir, "gateway.log"))
	if err != nil {
		return nil, nil, problem.New(problem.ConfigInvalid, "cannot write the log: %v; set XDG_STATE_HOME to a directory that you can write to", err)
	}
	return file, slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: levels[s.Log.Level]})).With("pid", os.Getpid()), nil
}

// AgentsDir holds the user's own agents.
func (s *Settings) AgentsDir() string { return filepath.Join(s.ConfigDir, "agents") }

// RecordDir holds the record of the files.
func (s *Settings) RecordDir() string { return filepath.Join(s.StateDir, "record") }

// WorktreesDir holds the private copies of workspaces.
func (s *Settings) WorktreesDir() string {
	return filepath.Join(s.env.XDG("XDG_DATA_HOME", ".local", "share"), appName, "worktrees")
}

// OpenCodeFiles returns patterns for the files of OpenCode's own configuration.
func (s *Settings) OpenCodeFiles() []string {
	patterns := []string{os.Getenv("OPENCODE_CONFIG"), filepath.Join(s.env.XDG("XDG_DATA_HOME", ".local", "share"), "opencode", "auth.json")}
	for _, dir := range []string{filepath.Join(s.env.XDG("XDG_CONFIG_HOME", ".config"), "opencode"), os.Getenv("OPENCODE_CONFIG_DIR")} {
		for _, name := range []string{"opencode.json*", "config.json", "agent*/*.md", "plugin*/*"} {
			if dir != "" {
				patterns = append(patterns, filepath.Join(dir, name))
			}
		}
	}
	return patterns
}
