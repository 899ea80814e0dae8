package config

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the files that derive from the table")

const schemaFile = "../../../docs/config.schema.json"

func TestDerivedFiles(t *testing.T) {
	const reference = "../../../docs/configuration.md"
	page, err := os.ReadFile(reference)
	if err != nil {
		t.Fatal(err)
	}
	table := regexp.MustCompile(`(?m)^\| Key \|.*\n(\|.*\n)*`)
	if !table.Match(page) {
		t.Fatalf("%s has no table of settings", reference)
	}
	for path, want := range map[string]string{reference: table.ReplaceAllLiteralString(string(page), markdown()), schemaFile: fileSchema(t)} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date: run `make generate`", path)
		}
	}
}

func markdown() string {
	var b strings.Builder
	b.WriteString("| Key | Variable | Default | Meaning | Set by |\n| --- | --- | --- | --- | --- |\n")
	for _, s := range Settings {
		otherwise := cmp.Or(s.Otherwise, "none")
		if s.Default != "" {
			otherwise = "`" + s.Default + "`"
		}
		fmt.Fprintf(&b, "| `%s` | `%s` | %s | %s | %s |\n", s.Key(), s.Name, otherwise, s.Meaning, s.Scope)
	}
	return b.String()
}

func fileSchema(t *testing.T) string {
	properties := schema{"$schema": schema{"type": "string"}, "version": schema{"const": json.Number(fileVersion)}}
	for _, s := range Settings {
		property := maps.Clone(s.schema)
		if property["description"] = s.Meaning; s.Default != "" {
			property["default"], _ = s.apply(new(Config), input{text: s.Default})
		}
		properties[s.Key()] = property
	}
	delete(properties, "home")
	words := listOf(schema{"type": "string"}, 1)
	properties[secretsKey] = schema{
		"description": "Values that fill can type without showing them, by name", "type": "object", "propertyNames": schema{"pattern": Name.String()},
		"additionalProperties": schema{
			"type": "object", "additionalProperties": false, "required": []string{"hosts"},
			"properties": schema{"hosts": words, "command": words, "file": schema{"type": "string"}, "env": listOf(schema{"type": "string"}, 0)},
			"oneOf":      []schema{{"required": []string{"command"}}, {"required": []string{"file"}}},
		},
	}
	data, err := json.MarshalIndent(schema{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "The settings of opencode-browser-mcp",
		"type": "object", "additionalProperties": false, "properties": properties, "allowComments": true, "allowTrailingCommas": true,
	}, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data) + "\n"
}

func TestTheSchemaAndTheLoaderAgree(t *testing.T) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal([]byte(fileSchema(t)), &parsed); err != nil {
		t.Fatal(err)
	}
	validator, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for file, valid := range map[string]bool{
		`{"$schema": "x", "version": 1, "headless": true, "maxPages": 8, "blockedHosts": ["*.bank.example"], "idleMinutes": 0.5, "args": []}`: true,

		`{"attach": "ws://[::1]:9222/x", "secrets": {"a": {"hosts": ["a.com"], "file": "f"}, "b": {"hosts": ["b.com"], "command": ["c"]}}}`: true,

		`{"secrets": {"a": {"file": "f"}}}`: false, `{"secrets": {"a": {"hosts": ["a.com"], "command": "op read"}}}`: false, `{"attach": 5}`: false,
		`{"secrets": {"a b": {"hosts": ["a.com"], "file": "f"}}}`: false, `{"secrets": {"a": {"hosts": ["a.com"], "file": "f", "command": ["c"]}}}`: false,
		`{"version": 2}`: false, `{"home": "/x"}`: false, `{"maxPage": 8}`: false, `{"maxPages": 0}`: false, `{"allowedHosts": []}`: false,
		`{"operationSeconds": 0}`: false, `{"fileAccess": "all"}`: false, `{"profile": 5}`: false, `{"blockedHosts": true}`: false,
	} {
		var value any
		_ = json.Unmarshal([]byte(file), &value)
		_, err := Load(machine(t, "chromium").withFile(t, file), "/")
		if bySchema := validator.Validate(value); (err == nil) != valid || (bySchema == nil) != valid {
			t.Errorf("%s: the loader says %v, and the schema %v", file, err, bySchema)
		}
	}
}
