package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
)

const secrets = `{"secrets": {"a": {"hosts": ["a.com"], "file": "pw"}, "b": {"hosts": ["*.b.com"], "command": ["./get", "~/x", "$HOME"], "env": ["MINE"]}}}`

func TestASecretsPathsStartAtTheFile(t *testing.T) {
	env := machine(t, "chromium").withFile(t, secrets)
	c := load(t, env)
	want := map[string]Secret{
		"a": {Hosts: []string{"a.com"}, File: env.configDir() + "/pw"},
		"b": {Hosts: []string{"*.b.com"}, Command: []string{env.configDir() + "/get", env["HOME"] + "/x", "$HOME"}, Env: []string{"MINE"}},
	}
	if !reflect.DeepEqual(c.Secrets, want) {
		t.Errorf("got %+v", c.Secrets)
	}
	if got := c.SecretVariables([]string{"MINE=1", "OP_SESSION_x=2", "OPENAI_API_KEY=3"}); !reflect.DeepEqual(got, Env{"MINE": "1", "OP_SESSION_x": "2"}) {
		t.Errorf("its commands get %v", got)
	}
}

func TestABadSecretIsRefusedWithoutItsValue(t *testing.T) {
	for secret, want := range map[string]string{
		`"Qzx7"`:                                                 "object",
		`{"hosts": ["a.com"], "value": "Qzx7"}`:                  `"value" is none of`,
		`{"hosts": ["a.com"], "command": "Qzx7"}`:                "command is not a list",
		`{"hosts": ["a.com"]}`:                                   "one of command and file",
		`{"hosts": ["*"], "file": "pw"}`:                         "must name each host",
		`{"file": "pw"}`:                                         "must name each host",
		`{"hosts": ["a.com"], "file": "pw", "command": ["get"]}`: "one of command and file",
	} {
		_, err := Load(machine(t, "chromium").withFile(t, `{"secrets": {"a": `+secret+`}}`), "/")
		if !fault.Has(err, fault.ConfigInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Qzx7") {
			t.Errorf("%s gave %v, want %q", secret, err, want)
		}
	}
}

func FuzzSecrets(f *testing.F) {
	f.Add(secrets)
	f.Fuzz(func(t *testing.T, file string) {
		members, _ := jsonc.Members([]byte(file))
		read, err := Env{"HOME": "/none"}.readSecrets("/none/config.json", members)
		if err != nil && !fault.Has(err, fault.ConfigInvalid) {
			t.Fatal(err)
		}
		for name, s := range read {
			if len(s.Hosts) == 0 || (s.File == "") == (len(s.Command) == 0) {
				t.Errorf("%q is %+v", name, s)
			}
		}
	})
}
