package action

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// The broker checks again what the adapter has checked, and must get the same.
func FuzzArguments(f *testing.F) {
	for _, a := range All() {
		f.Add(a.Name, a.Example)
	}
	f.Fuzz(func(t *testing.T, name, arguments string) {
		a, args, err := Parse(name, []byte(arguments))
		if err != nil && fault.From(err).Code == fault.Internal {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		sent, _ := json.Marshal(args)
		if _, again, err := Parse(a.Name, sent); err != nil || !reflect.DeepEqual(again, args) {
			t.Errorf("%s became %v, %v", sent, again, err)
		}
	})
}
