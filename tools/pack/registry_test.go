//go:build slow

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var registry = flag.String("registry", "", "the directory of the MCP registry's source, which has its schemas")

func TestSlowServerJSONFitsTheSchemaThatItNames(t *testing.T) {
	read := func(file string, value any) {
		data, err := os.ReadFile(file)
		if err := errors.Join(err, json.Unmarshal(data, value)); err != nil {
			t.Fatal(err)
		}
	}
	var server map[string]any
	read("../../server.json", &server)
	address, _ := server["$schema"].(string)
	var schema jsonschema.Schema
	read(filepath.Join(*registry, "internal/validators/schemas", path.Base(path.Dir(address))+".json"), &schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := resolved.Validate(server); err != nil {
		t.Error(err)
	}
	if server["name"] = "no namespace"; resolved.Validate(server) == nil {
		t.Error("the schema takes any name")
	}
}
