package worker

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

func TestVersionsMatchThePackage(t *testing.T) {
	var manifest struct {
		Version      string
		Dependencies map[string]string
	}
	data, err := os.ReadFile("../../../package.json")
	if err = errors.Join(err, json.Unmarshal(data, &manifest)); err != nil {
		t.Fatal(err)
	}
	if manifest.Version != version.Number || manifest.Dependencies[packageName] != Version {
		t.Errorf("package.json has %+v; the code has %s and worker %s", manifest, version.Number, Version)
	}
}

func TestActionTableMatchesThePinnedWorker(t *testing.T) {
	w, err := Start(t.Context(), testenv.Config(t), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer w.Stop()

	var tools int
	for tool, err := range w.session.Tools(t.Context(), nil) {
		var theirs action.Schema
		data, _ := json.Marshal(tool.InputSchema)
		if err = errors.Join(err, json.Unmarshal(data, &theirs)); err != nil {
			t.Fatal(err)
		}
		a, err := action.Find(tool.Name)
		if err != nil {
			t.Fatal(err)
		}
		if !a.NeedsWorker {
			continue
		}
		ours := a.Schema()
		delete(ours.Properties, "page")
		delete(ours.Properties, "overwrite")
		delete(theirs.Properties, "pageId")
		theirs.Required = slices.DeleteFunc(theirs.Required, func(name string) bool { return name == "pageId" })
		compare(t, tool.Name, ours, &theirs)
		tools++
	}
	if leased := len(slices.DeleteFunc(action.All(), func(a *action.Action) bool { return !a.NeedsWorker })); tools != leased {
		t.Errorf("the worker has %d of the %d tools that it is leased for", tools, leased)
	}
}

func compare(t *testing.T, path string, ours, theirs *action.Schema) {
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	if ours != nil && ours.Properties["target"] != nil { // it will do for a uid
		delete(ours.Properties, "target")
		theirs.Required = slices.DeleteFunc(theirs.Required, func(name string) bool { return name == "uid" })
	}
	switch {
	case ours == nil:
		t.Errorf("%s is missing from the table", path)
	case ours.Type != theirs.Type && (ours.Type != action.Integer || theirs.Type != action.Number):
		t.Errorf("%s is a %s in the worker", path, theirs.Type)
	case !slices.Equal(sorted(ours.Enum), sorted(theirs.Enum)):
		t.Errorf("%s is one of %v in the worker", path, theirs.Enum)
	case !slices.Equal(sorted(ours.Required), sorted(theirs.Required)):
		t.Errorf("%s requires %v in the worker", path, theirs.Required)
	case len(ours.Properties) != len(theirs.Properties):
		t.Errorf("%s takes %v in the worker", path, slices.Sorted(maps.Keys(theirs.Properties)))
	case theirs.Items != nil:
		compare(t, path+"[]", ours.Items, theirs.Items)
	default:
		for name, property := range theirs.Properties {
			compare(t, path+"."+name, ours.Properties[name], property)
		}
	}
}
