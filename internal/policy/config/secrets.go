package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Secret says where a value comes from, and on which hosts it may be typed. Only the file has them.
type Secret struct {
	Hosts   []string `json:"hosts"`
	Command []string `json:"command,omitempty"`
	File    string   `json:"file,omitempty"`
	// Env names more of the client's variables that the command needs.
	Env []string `json:"env,omitempty"`
}

const secretsKey = "secrets"

// Name matches what a secret or an identity may be called.
var Name = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$`)

// NameRule says that in words.
const NameRule = "A name is up to 64 letters, digits and _.@-, and starts with a letter or a digit."

// managers are the variables by which password managers find their vaults and sessions.
var managers = []string{"OP_", "BW_SESSION", "BITWARDENCLI_APPDATA_DIR", "PASSWORD_STORE_", "GNUPGHOME", "GPG_TTY", "SSH_AUTH_SOCK", "VAULT_"}

// Variables returns those among env that the command gets, beside what any program does.
func (s Secret) Variables(env Env) Env { return env.Only(managers, s.Env) }

// SecretVariables returns what the secrets' commands need of a list such as os.Environ's.
func (c *Config) SecretVariables(environ []string) Env {
	needed := Env{}
	for _, s := range c.Secrets {
		if s.Command != nil {
			maps.Copy(needed, s.Variables(parseAll(environ)))
		}
	}
	return needed
}

// readSecrets takes the members of the file at path.
func (e Env) readSecrets(path string, members []jsonc.Member) (map[string]Secret, error) {
	i := slices.IndexFunc(members, func(m jsonc.Member) bool { return m.Key == secretsKey })
	if i < 0 || string(members[i].Value) == "null" {
		return nil, nil
	}
	refuse := func(what string, err error) error {
		return fault.New(fault.ConfigInvalid, "%s in %s:%d: %s", what, path, members[i].Line, text.Line(err.Error(), 300)).
			Advise(`Write {"secrets": {"NAME": {"hosts": ["example.com"], "command": ["PROGRAM", "ARGUMENT"]}}}, or "file": "PATH" in place of the command.`)
	}
	listed, err := jsonc.Members(members[i].Value)
	if err != nil {
		return nil, refuse(`"secrets"`, err)
	}
	secrets := map[string]Secret{}
	for _, m := range listed {
		if secrets[m.Key], err = e.readSecret(m, filepath.Dir(path)); err != nil {
			return nil, refuse("the secret "+text.Quote(m.Key, 100), err)
		}
	}
	return secrets, nil
}

func (e Env) readSecret(m jsonc.Member, dir string) (s Secret, err error) {
	if !Name.MatchString(m.Key) {
		return s, errors.New(strings.ToLower(strings.TrimSuffix(NameRule, ".")))
	}
	fields, err := jsonc.Members(m.Value)
	if err != nil {
		return s, err
	}
	into := map[string]any{"hosts": &s.Hosts, "command": &s.Command, "file": &s.File, "env": &s.Env}
	for _, f := range fields { // whose values are not repeated: one may be a password
		if into[f.Key] == nil {
			return s, fmt.Errorf("%s is none of hosts, command, file and env", text.Quote(f.Key, 60))
		} else if json.Unmarshal(f.Value, into[f.Key]) != nil {
			return s, fmt.Errorf("%s is not a %s", f.Key, map[bool]string{true: "path", false: "list of strings"}[f.Key == "file"])
		}
	}
	switch {
	case len(s.Hosts) == 0 || slices.ContainsFunc(s.Hosts, func(host string) bool { return !isHost(host) || strings.Split(host, ":")[0] == "*" }):
		return s, errors.New("hosts must name each host, as in example.com, *.example.com or localhost:3000")
	case (len(s.Command) == 0) == (s.File == ""):
		return s, errors.New("it needs one of command and file")
	case s.File != "":
		s.File, s.Command = e.Abs(dir, s.File), nil
	default:
		for i, word := range s.Command {
			s.Command[i] = e.expand(word)
		}
		s.Command[0], _ = program.read(input{text: s.Command[0], env: e, dir: dir})
	}
	return s, nil
}
