package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// decode allows comments and trailing commas, as OpenCode's own file does.
func (s *Settings) decode(data []byte) error {
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty; write {} for the defaults")
	}
	data, err := hujson.Standardize(append(data, '\n'))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if err := checkKeys(data, reflect.TypeFor[Settings](), ""); err != nil {
		return err
	}
	err = json.Unmarshal(data, s)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kinds := map[reflect.Kind]string{reflect.Int: "a whole number", reflect.String: "a string", reflect.Slice: "a list", reflect.Struct: "an object"}
		return fmt.Errorf("%s must be %s", cmp.Or(wrong.Field, "the file"), kinds[wrong.Type.Kind()])
	}
	return err
}

// checkKeys refuses a key that is misspelt or repeated, since it may have been meant as a limit.
func checkKeys(data []byte, t reflect.Type, prefix string) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, _ := decoder.Token(); token != json.Delim('{') || t.Kind() != reflect.Struct {
		return nil
	}
	fields, seen := map[string]reflect.Type{}, map[string]bool{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	for decoder.More() {
		token, _ := decoder.Token()
		var value json.RawMessage
		_ = decoder.Decode(&value) // it has been parsed once
		key, _ := token.(string)
		switch known := slices.Sorted(maps.Keys(fields)); {
		case fields[key] == nil:
			return fmt.Errorf("there is no setting %s; beside it are %s", text.Quote(prefix+key, 80), strings.Join(known, ", "))
		case seen[key]:
			return fmt.Errorf("%s%s is given twice", prefix, key)
		}
		seen[key] = true
		if err := checkKeys(value, fields[key], prefix+key+"."); err != nil {
			return err
		}
	}
	return nil
}

func (s *Settings) check() error {
	if s.Version != formatVersion {
		return fmt.Errorf("version is %d, and this gateway reads %d", s.Version, formatVersion)
	}
	errs := []error{
		upTo("opencode.maxServers", s.OpenCode.MaxServers, 64),
		upTo("opencode.startTimeout", int(s.OpenCode.StartTimeout), int(MaxTimeout.Milliseconds())),
		upTo("defaults.timeout", int(s.Defaults.Timeout), int(MaxTimeout.Milliseconds())),
		s.checkServe(),
		address("opencode.url", s.OpenCode.URL, "http", "https"),
	}
	if s.Workspace.DefaultCwd != "" {
		errs = append(errs, s.absolute("workspace.defaultCwd", &s.Workspace.DefaultCwd))
	}
	for i := range s.Workspace.AllowedRoots {
		errs = append(errs, s.absolute("workspace.allowedRoots", &s.Workspace.AllowedRoots[i]))
	}
	for i := range s.Security.AllowedDirectories {
		errs = append(errs, s.absolute("security.allowedDirectories", &s.Security.AllowedDirectories[i]))
	}
	if s.OpenCode.Port != 0 {
		errs = append(errs, upTo("opencode.port", s.OpenCode.Port, 65535))
	}
	if _, known := levels[s.Log.Level]; !known {
		errs = append(errs, fmt.Errorf("log.level must be debug, info, warn or error, not %s", text.Quote(s.Log.Level, 40)))
	}
	return errors.Join(append(errs,
		patterns("security.extraProtectedPatterns", s.Security.ExtraProtectedPatterns), patterns("security.unprotectedPatterns", s.Security.UnprotectedPatterns))...)
}

func patterns(key string, list []string) error {
	for _, pattern := range list {
		if strings.Trim(pattern, "./* ") == "" || strings.ContainsAny(pattern, "[]{}!\\") {
			return fmt.Errorf("%s: %q must be a name or a path, with no wildcards but * and ?", key, pattern)
		}
	}
	return nil
}

func upTo(key string, value, most int) error {
	if value < 1 || value > most {
		return fmt.Errorf("%s must be from 1 to %d, not %d", key, most, value)
	}
	return nil
}

// address does not quote the value, which may hold a password.
func address(key, value string, schemes ...string) error {
	u, err := url.Parse(value)
	if value != "" && (err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" || u.User != nil || u.Fragment != "") {
		return fmt.Errorf("%s must be an %s URL with no user or password in it", key, strings.Join(schemes, " or "))
	}
	return nil
}

// absolute refuses a relative path, whose meaning a project's directory would decide.
func (s *Settings) absolute(key string, path *string) error {
	expanded := s.Expand(strings.TrimSpace(*path))
	if !filepath.IsAbs(expanded) {
		return fmt.Errorf("%s: %q must start with / or ~/", key, *path)
	}
	*path = config.Canonical(filepath.Clean(expanded))
	return nil
}
