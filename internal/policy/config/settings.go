package config

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Scope says which client's value of a setting counts.
type Scope string

// The scopes.
const (
	// BrowserScope is decided by the client that starts the browser.
	BrowserScope Scope = "Browser"
	// SessionScope is decided by the client that creates a session, and others can narrow it.
	SessionScope Scope = "Session"
	// ClientScope is each client's own.
	ClientScope Scope = "Client"
)

// Setting is one that a variable, a plugin option or the file can give.
type Setting struct {
	// Name is the variable's, without [Prefix].
	Name  string
	Scope Scope
	// Rule says that the file's value is a floor, which the other sources can only narrow.
	Rule bool
	// Apart says that it can keep a client out of the usual profile.
	Apart bool
	// Default is written as a variable would be. Without one, Otherwise says what happens.
	Default, Otherwise string
	Meaning            string

	want   string
	schema schema
	// apply returns the value as it was understood.
	apply func(*Config, input) (value any, ok bool)
}

// Key is the setting's name in the file and among the plugin's options.
func (s Setting) Key() string {
	words := strings.Split(strings.ToLower(s.Name), "_")
	for i, word := range words[1:] {
		words[i+1] = capitalise(word)
	}
	return strings.Join(words, "")
}

func define[T any](s Setting, k kind[T], set func(*Config, T)) Setting {
	s.want, s.schema = k.want, k.schema
	s.apply = func(c *Config, in input) (any, bool) {
		value, ok := k.read(in)
		if ok {
			set(c, value)
		}
		return value, ok
	}
	return s
}

// Settings is every setting. The reference in the docs and the file's schema derive from it.
var Settings = []Setting{
	define(Setting{Name: "EXECUTABLE", Scope: BrowserScope, Otherwise: "detected", Meaning: "The browser: a path, or a name on the `PATH`"},
		program, func(c *Config, name string) { c.Browser.Executable = name }),
	define(Setting{Name: "PROFILE", Scope: ClientScope, Apart: true, Otherwise: "one for each browser", Meaning: "The browser's data directory, or `everyday`"},
		pathOr(everyday), func(c *Config, dir string) { c.Browser.Profile = dir }),
	define(Setting{Name: "ATTACH", Scope: ClientScope, Apart: true, Default: "false", Meaning: "Use a browser that is running: `true` for your everyday one, or its data directory, or a loopback address"},
		attachment, func(c *Config, where any) { c.attach = where }),
	define(Setting{Name: "HEADLESS", Scope: BrowserScope, Default: "false", Meaning: "Run with no window"},
		boolean, func(c *Config, on bool) { c.Browser.Headless = on }),
	define(Setting{Name: "CDP_PORT", Scope: BrowserScope, Meaning: "Drive the browser over this loopback port, which every user of the machine can reach, instead of a private pipe"},
		whole(1, 65535), func(c *Config, port int) { c.Browser.Port = port }),
	define(Setting{Name: "ARGS", Scope: BrowserScope, Meaning: "More browser flags"},
		words, func(c *Config, flags []string) { c.Browser.Args = flags }),
	define(Setting{Name: "STARTUP_SECONDS", Scope: BrowserScope, Default: "20", Meaning: "How long the browser may take to start"},
		positive, func(c *Config, n float64) { c.Browser.Startup = span(n, time.Second) }),
	define(Setting{Name: "LINGER_SECONDS", Scope: BrowserScope, Default: "3", Meaning: "How long the browser stays after the last client leaves, unless it has cookies with no expiry"},
		amount, func(c *Config, n float64) { c.Browser.Linger = span(n, time.Second) }),
	define(Setting{Name: "MAX_WORKERS", Scope: BrowserScope, Default: "8", Meaning: "How many workers may stay to hold logpoints or a trace's insights. Any more stop after an idle minute"},
		whole(1, 1000), func(c *Config, n int) { c.Browser.MaxWorkers = n }),

	define(Setting{Name: "SESSION_LAYOUT", Scope: SessionScope, Default: "shared-window", Meaning: "Or `window-per-session`"},
		oneOf("shared-window", "window-per-session"), func(c *Config, layout string) { c.Limits.OwnWindow = layout == "window-per-session" }),
	define(Setting{Name: "IDLE_MINUTES", Scope: SessionScope, Default: "30", Meaning: "Close an idle session's tabs; `0` never"},
		amount, func(c *Config, n float64) { c.Limits.Idle = span(n, time.Minute) }),
	define(Setting{Name: "MAX_PAGES", Scope: SessionScope, Default: "5", Meaning: "Tabs for each session"},
		whole(1, 1000), func(c *Config, n int) { c.Limits.MaxPages = n }),
	define(Setting{Name: "MAX_OUTPUT", Scope: SessionScope, Default: "20000", Meaning: "Bytes of text in one reply; at least 500"},
		whole(500, 10_000_000), func(c *Config, n int) { c.Limits.MaxOutput = n }),
	define(Setting{Name: "OPERATION_SECONDS", Scope: SessionScope, Default: "540", Meaning: "The deadline of one call"},
		positive, func(c *Config, n float64) { c.Limits.Operation = span(n, time.Second) }),
	define(Setting{Name: "HISTORY_DAYS", Scope: SessionScope, Default: "7", Meaning: "How long a session's journal is kept; `0` keeps none on disk"},
		amount, func(c *Config, n float64) { c.Limits.History = span(n, 24*time.Hour) }),
	define(Setting{Name: "ALLOWED_HOSTS", Scope: SessionScope, Rule: true, Otherwise: "all", Meaning: "The only hosts that tabs may reach"},
		hosts(1), func(c *Config, list []string) { c.Limits.AllowedHosts = [][]string{list} }),
	define(Setting{Name: "BLOCKED_HOSTS", Scope: SessionScope, Rule: true, Meaning: "Hosts that tabs may not reach"},
		hosts(0), func(c *Config, list []string) { c.Limits.BlockedHosts = list }),
	define(Setting{Name: "READ_ONLY_HOSTS", Scope: SessionScope, Rule: true, Meaning: "Hosts that tabs may read from and not write to"},
		hosts(0), func(c *Config, list []string) { c.Limits.ReadOnlyHosts = list }),
	define(Setting{Name: "ASK_HOSTS", Scope: SessionScope, Rule: true, Meaning: "Hosts where each request that writes waits for you to allow it"},
		hosts(0), func(c *Config, list []string) { c.Limits.AskHosts = list }),
	define(Setting{Name: "FILE_ROOTS", Scope: SessionScope, Rule: true, Meaning: "Directories to allow besides the project"},
		directories, func(c *Config, list []string) { c.Limits.FileRoots = list }),
	define(Setting{Name: "FILE_ACCESS", Scope: SessionScope, Rule: true, Default: "write", Meaning: "Or `read`, or `none`"},
		oneOf("write", "read", "none"), func(c *Config, level string) { c.Limits.FileAccess = Access(slices.Index(accessLevels, level)) }),
	define(Setting{Name: "ALLOW_SCRIPTS", Scope: SessionScope, Rule: true, Default: "true", Meaning: "Let an agent run its own JavaScript in pages"},
		boolean, func(c *Config, on bool) { c.Limits.NoScripts = !on }),
	define(Setting{Name: "HEADER_HOSTS", Scope: SessionScope, Rule: true, Meaning: "Hosts that get `emulate`'s headers, besides the sites that the agent has opened"},
		hosts(0), func(c *Config, list []string) { c.Limits.HeaderHosts = list }),
	define(Setting{Name: "SHOW_SECRET_HEADERS", Scope: SessionScope, Default: "false", Meaning: "Show the cookies, tokens and other credentials that are masked by their names"},
		boolean, func(c *Config, on bool) { c.Limits.ShowSecrets = on }),

	define(Setting{Name: "DOWNSTREAM_COMMAND", Scope: ClientScope, Otherwise: "the packaged worker", Meaning: "A launcher such as `npx` or `bunx`, which is given the pinned package"},
		words, func(c *Config, command []string) { c.Downstream = command }),
	define(Setting{Name: "OPENCODE", Scope: ClientScope, Otherwise: "on the `PATH`", Meaning: "OpenCode's binary, which runs the worker if neither Node nor Bun can; the plugin sets it"},
		program, func(c *Config, name string) { c.OpenCode = name }),
	define(Setting{Name: "LOG", Scope: ClientScope, Default: "info", Meaning: "`debug`, `info`, `warn` or `error`; from the client that starts the broker"},
		oneOf("debug", "info", "warn", "error"), func(c *Config, level string) { _ = c.Log.UnmarshalText([]byte(level)) }),
	define(Setting{Name: "HOME", Scope: ClientScope, Apart: true, Otherwise: "XDG directories", Meaning: "One directory for everything, this file too: a fully separate instance. Not in the file"},
		pathOr(), func(c *Config, dir string) { c.home = dir }),
}

// longest keeps every duration, and sums of them, far from overflow.
const longest = 10 * 365 * 24 * time.Hour

func span(n float64, unit time.Duration) time.Duration {
	return time.Duration(math.Ceil(min(n*float64(unit), float64(longest))))
}
