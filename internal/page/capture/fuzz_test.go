package capture

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json"
)

func FuzzConsoleFormat(f *testing.F) {
	f.Add("%s has %d%c 100%% %", "a")
	f.Fuzz(func(t *testing.T, pattern, argument string) {
		var args []*runtime.RemoteObject
		for _, s := range []string{pattern, argument} {
			value, err := json.Marshal(s)
			if err != nil {
				return
			}
			args = append(args, &runtime.RemoteObject{Type: runtime.RemoteObjectTypeString, Value: value})
		}
		if got := format(args); !strings.Contains(pattern, "%") && got != pattern+" "+argument {
			t.Errorf("got %q", got)
		}
	})
}
