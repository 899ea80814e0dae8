package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

const (
	// OptionsVariable is where the plugin puts its options, as JSON.
	OptionsVariable = Prefix + "PLUGIN_OPTIONS"

	fileName    = "config.json"
	fileVersion = "1"
)

// Source is where a value came from. A later one wins.
type Source string

// The sources.
const (
	FromDefault  Source = "default"
	FromFile     Source = "file"
	FromOption   Source = "option"
	FromVariable Source = "variable"
)

// Value is what one source gave a setting.
type Value struct {
	Value  any    `json:"value"`
	Source Source `json:"source"`
	// Place is the variable, the option or the line.
	Place string `json:"place,omitempty"`
}

// given is a value that has yet to be read.
type given struct {
	input
	setting Setting
	source  Source
	// place names it in a message, and shown is how it was written.
	place, shown string
}

// take applies some values in order.
func (c *Config) take(values []given) error {
	for _, g := range values {
		g.env = c.Env
		value, ok := g.setting.apply(c, g.input)
		if !ok {
			return g.refusal("Set it to " + g.setting.want)
		}
		c.Values[g.setting.Name] = append(c.Values[g.setting.Name], Value{value, g.source, g.place})
	}
	return nil
}

func (g given) refusal(advice string) error {
	then := ", and restart the client"
	if g.source == FromFile {
		then = ""
	}
	return fault.New(fault.ConfigInvalid, "%s is %s", g.place, g.shown).Advise("%s, or leave it out%s.", advice, then)
}

func defaults() (values []given) {
	for _, s := range Settings {
		if s.Default != "" {
			values = append(values, given{input: input{text: s.Default}, setting: s, source: FromDefault})
		}
	}
	return values
}

func (e Env) variables(dir string) (values []given) {
	for _, s := range Settings {
		if value := strings.TrimSpace(e[Prefix+s.Name]); value != "" {
			values = append(values, given{input{text: value, dir: dir}, s, FromVariable, Prefix + s.Name, text.Quote(value, 200)})
		}
	}
	return values
}

// Misspelt has a line for each variable that is no setting and nearly one. They are not
// refused, since other programs may use the prefix.
func (e Env) Misspelt() (lines []string) {
	names := []string{"SESSION"} // which only the command line reads
	for _, s := range Settings {
		names = append(names, s.Name)
	}
	for _, variable := range slices.Sorted(maps.Keys(e)) {
		name, ours := strings.CutPrefix(variable, Prefix)
		if nearest := text.Nearest(name, names); ours && nearest != "" && !slices.Contains(names, name) {
			lines = append(lines, fmt.Sprintf("%s is no setting, and is ignored. Did you mean %s%s?", text.Line(variable, 100), Prefix, nearest))
		}
	}
	return lines
}

// reader gives the members of a JSON object.
type reader func([]byte) ([]jsonc.Member, error)

func (e Env) options(read reader, dir string) ([]given, error) {
	members, err := read([]byte(e[OptionsVariable]))
	if err != nil {
		return nil, fault.New(fault.ConfigInvalid, "the plugin's options: %v", err).Advise(`Write its entry as ["PLUGIN", {"headless": true}], and restart OpenCode.`)
	}
	var values []given
	for _, m := range members {
		g := given{source: FromOption, place: "the plugin option " + text.Quote(m.Key, 100), shown: text.Line(string(m.Value), 200)}
		if m.Key == secretsKey { // a project can give options, and must not name a command or widen a secret's hosts
			return nil, fault.New(fault.ConfigInvalid, "%s is not allowed", g.place).Advise("Secrets go in your own %s. Take the option out, and restart the client.", fileName)
		} else if m.Key == "compactTools" { // which the plugin reads itself
			if g.shown != "true" && g.shown != "false" {
				return nil, g.refusal("Set it to true or false")
			}
		} else if values, err = g.addTo(values, m, dir, "compactTools"); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// readFile returns nothing only if there is surely no file: a rule that cannot be read must not lapse.
func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if _, missing := os.Lstat(path); errors.Is(missing, fs.ErrNotExist) {
		if _, err := os.Lstat(path + "c"); err == nil {
			return nil, fault.New(fault.ConfigInvalid, "%sc is not read", path).Advise("Rename it to %s, which may have comments.", fileName)
		}
		return nil, nil
	}
	if err == nil && len(bytes.TrimSpace(data)) == 0 { // as a save that failed leaves it
		return nil, fault.New(fault.ConfigInvalid, "%s is empty", path).Advise("Put its settings back, or write {} for none.")
	}
	if err != nil {
		return nil, fault.New(fault.ConfigInvalid, "cannot read the settings: %v", err).Advise("Nothing runs without its rules. Make it readable, or remove it.")
	}
	return data, nil
}

func fileValues(read reader, path string, data []byte) (values []given, err error) {
	members, err := read(data)
	if err != nil {
		return nil, fault.New(fault.ConfigInvalid, "%s: %v", path, err).Advise("Nothing runs without its rules. It is JSON, and may have comments.")
	}
	for _, m := range members {
		g := given{source: FromFile, place: fmt.Sprintf("%s in %s:%d", text.Quote(m.Key, 100), path, m.Line), shown: text.Line(string(m.Value), 200)}
		switch {
		case m.Key == "$schema", m.Key == secretsKey, m.Key == "version" && strings.TrimSuffix(strings.Trim(g.shown, `"`), ".0") == fileVersion:
		case m.Key == "version":
			return nil, g.refusal("This release reads version " + fileVersion + ". Upgrade it, set the version to " + fileVersion)
		case m.Key == "home", m.Key == "compactTools":
			return nil, g.refusal("The file cannot set that. Make it a plugin option")
		default:
			if values, err = g.addTo(values, m, filepath.Dir(path), "version", secretsKey); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// addTo completes g from a member of a JSON object, and appends it unless it is empty. keys are more that it may have meant.
func (g given) addTo(values []given, m jsonc.Member, dir string, keys ...string) ([]given, error) {
	i := slices.IndexFunc(Settings, func(s Setting) bool { return s.Key() == m.Key })
	if i < 0 {
		for _, s := range Settings {
			keys = append(keys, s.Key())
		}
		advice := "`opencode-browser config` lists the settings."
		if nearest := text.Nearest(strings.TrimPrefix(m.Key, Prefix), keys); nearest != "" {
			advice = fmt.Sprintf("Did you mean %q?", nearest)
		}
		return nil, fault.New(fault.ConfigInvalid, "%s is no setting", g.place).Advise("%s", advice)
	}
	g.setting, g.dir = Settings[i], dir
	switch m.Value[0] {
	case '[', '{':
		if json.Unmarshal(m.Value, &g.list) != nil || g.setting.Rule && slices.Contains(g.list, "") {
			return nil, g.refusal("Set it to " + g.setting.want)
		}
	case '"', 'n':
		_ = json.Unmarshal(m.Value, &g.text) // it is a string or null
		// An unset {env:NAME} gives "", which must not open every host or the signed-in profile.
		if g.text = strings.TrimSpace(g.text); g.text == "" && (g.setting.Rule || m.Value[0] == '"' && g.setting.Apart) {
			return nil, g.refusal("Set it to " + g.setting.want)
		} else if g.text == "" {
			return values, nil
		}
	default:
		g.text, g.bare = string(m.Value), true
	}
	return append(values, g), nil
}

// place says where the user gave a setting its value.
func (c *Config) place(name string) string {
	if values := c.Values[name]; values != nil {
		return values[len(values)-1].Place
	}
	return Prefix + name
}
