package action

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

func check(t *testing.T, name, arguments string) (Args, error) {
	t.Helper()
	a, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	value, err := Decode([]byte(arguments))
	if err != nil {
		t.Fatalf("%s: %v", arguments, err)
	}
	return a.Check(value)
}

func TestExamplesAreValid(t *testing.T) {
	for _, a := range All() {
		if _, err := check(t, a.Name, a.Example); err != nil {
			t.Error(err)
		}
	}
}

func TestNearMissesWithOneReadingAreCoerced(t *testing.T) {
	for _, c := range []struct{ action, given, want string }{
		{"list_pages", ``, `{}`},
		{"list_pages", `""`, `{}`},
		{"click", `"{\"uid\":\"e1\"}"`, `{"uid":"e1"}`},
		{"click", `{"uid":"[E12]","dblClick":"TRUE","page":2}`, `{"dblClick":true,"page":"t2","uid":"e12"}`},
		{"click", `{"uid":["e1"],"page":"","dblClick":null}`, `{"uid":"e1"}`},
		{"resize_page", `{"width":"500","height":4e2}`, `{"height":400,"width":500}`},
		{"handle_dialog", `{"action":" Accept","promptText":""}`, `{"action":"accept","promptText":""}`},
		{"fill", `{"uid":"e1","value":12345678901234567890}`, `{"uid":"e1","value":"12345678901234567890"}`},
		{"fill", `{"uid":"e1","value":"{\"a\": 1}"}`, `{"uid":"e1","value":"{\"a\": 1}"}`},
		{"fill_form", `{"elements":{"uid":"e1","value":true}}`, `{"elements":[{"uid":"e1","value":"true"}]}`},
		{"wait_for", `{"text":"Done"}`, `{"text":["Done"]}`},
		{"wait_for", `{"text":"[\"a\",\"b\"]"}`, `{"text":["a","b"]}`},
		{"wait_for", `{"text":"[1]"}`, `{"text":["[1]"]}`},
		{"emulate", `{"extraHttpHeaders":{"A":"b"}}`, `{"extraHttpHeaders":"{\"A\":\"b\"}"}`},
	} {
		args, err := check(t, c.action, c.given)
		if got, _ := json.Marshal(args); err != nil || string(got) != c.want {
			t.Errorf("%s %s: got %s, %v; want %s", c.action, c.given, got, err, c.want)
		}
	}
}

func TestABadArgumentGetsALineAndAnExample(t *testing.T) {
	for _, c := range []struct{ action, given, want string }{
		{"evaluate_script", `{"function":"n => n","args":[2]}`, "args[0] must be a uid"},
		{"navigate_page", `{"type":"reload","url":"http://a"}`, "url goes only with"},
		{"screencast_start", `{"filePath":"a.txt"}`, "must end in .mp4"},
		{"click", `{"selector":"a"}`, "it goes inside target"},
		{"click", `7`, "args must be a JSON object"},
		{"click", `{"uid":"the button"}`, "uid must be a uid from a snapshot"},
		{"click", `{"uid":"e1","dblClick":"maybe"}`, "dblClick must be true or false"},
		{"click", `{"uid":"e1","pageId":1}`, "did you mean page?"},
		{"resize_page", `{"width":1.5,"height":1}`, "width must be a whole number from 1 to 16384"},
		{"resize_page", `{"width":1e999,"height":1}`, "width must be"},
		{"resize_page", `{"width":1}`, "height is required"},
		{"fill_form", `{"elements":[]}`, "elements must not be empty"},
		{"fill_form", `{"elements":[{"uid":"e1","valeu":"x"}]}`, `"elements[0].valeu"; did you mean value?`},
		{"wait_for", `{"state":"hidden"}`, "need a uid or a target"},
		{"drag", `{"from_uid":"e1","to_uid":"e2","by":{"x":1,"y":1}}`, "by"},
		{"mouse", `{"type":"move","x":1}`, "both x and y"},
		{"handle_dialog", `{"action":"ok"}`, "one of accept, dismiss"},
		{"navigate_page", `{}`, "give url"},
	} {
		_, err := check(t, c.action, c.given)
		if !fault.Has(err, fault.InvalidArguments) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "\nExample: ") || strings.Count(err.Error(), "\n") > 1 {
			t.Errorf("%s %s: got %v; want %q and the help", c.action, c.given, err, c.want)
		}
	}
}

func TestUnknownActionsGetTheNearestName(t *testing.T) {
	for given, want := range map[string]string{
		"navigate": "navigate_page", "screenshot": "take_screenshot", "takeSnapshot": "take_snapshot", "clik": "click", "evaluate": "evaluate_script",
	} {
		if _, err := Find(given); !fault.Has(err, fault.UnknownAction) || !strings.Contains(err.Error(), "Did you mean "+want+"?") {
			t.Errorf("%s: got %v, want %s", given, err, want)
		}
	}
}
