package flow

import (
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// did records a step in a tab. Its elements are targets.
func did(t *testing.T, r *History, tab int, name, arguments string) {
	t.Helper()
	a, args, err := action.Parse(name, []byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	r.Add(Step{Action: a, Tab: tab, Unmet: strings.Contains(arguments, "unmet"), Args: a.Map(args, func(p action.Param, value any) any {
		if p.Kind == action.ElementRef {
			return &Target{Role: "textbox", Name: value.(action.Args).String("name"), Kind: "text"}
		}
		return value
	})})
}

func TestAFlowHoldsWhatWasInForceAndNoCredential(t *testing.T) {
	r := &History{Passwords: new(Passwords)}
	r.Passwords.Note("Qzx7-horse", "Your password")
	did(t, r, 0, "mock_requests", `{"rules": [{"url": "replaced", "abort": true}]}`)
	did(t, r, 0, "mock_requests", `{"rules": [{"url": "/kept", "filePath": "/project/data.json"}]}`)
	did(t, r, 3, "navigate_page", `{"url": "http://earlier"}`)
	did(t, r, 4, "new_page", `{"url": "http://ada:Wkv9@app"}`)
	did(t, r, 4, "wait_for", `{"text": "unmet Qzx7-horse"}`)
	did(t, r, 4, "fill", `{"target": {"name": "P"}, "value": "Qzx7-horse"}`)
	did(t, r, 4, "evaluate_script", `{"function": "() => login('Qzx7-horse')"}`)
	did(t, r, 4, "emulate", `{"extraHttpHeaders": {"Authorization": "Bearer Wkv9"}}`)
	did(t, r, 3, "press_key", `{"key": "Enter"}`)
	f, err := r.Flow(false, "/project/flows", secret.NewMasker())
	if err != nil {
		t.Fatal(err)
	}
	spec, _ := f.Playwright("x")
	for _, written := range []string{string(f.JSON()), string(spec)} {
		for part, want := range map[string]bool{
			"kept": true, "../data.json": true, "YOUR_PASSWORD": true, "t3, was open before": true,
			"Qzx7": false, "Wkv9": false, "replaced": false, "earlier": false, "Enter": false,
		} {
			if strings.Contains(written, part) != want {
				t.Errorf("%q should be there: %v\n%s", part, want, written)
			}
		}
	}
}

func flowOf(t *testing.T, r *History) Flow {
	t.Helper()
	f, err := r.Flow(false, "/", secret.NewMasker())
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAPasswordIsFoundWhenShortOrEncoded(t *testing.T) {
	r := &History{Passwords: new(Passwords)}
	for _, password := range []string{"hunter2", "Zebra&9 lamp!", "app", "password"} {
		r.Passwords.Note(password, "")
	}
	did(t, r, 1, "navigate_page", `{"url": "http://app/in"}`)
	did(t, r, 1, "wait_for", `{"function": "p.value == 'hunter2'"}`)
	did(t, r, 1, "wait_for", `{"function": "password.value"}`)
	did(t, r, 0, "mock_requests", `{"rules": [{"url": "/login?p=Zebra%269+lamp%21", "json": {"pw": "Zebra&9 lamp!"}}]}`)
	f := flowOf(t, r)
	if got := strings.Join(f.Variables, " "); got != "FLOW_FUNCTION FLOW_JSON FLOW_URL" || strings.Contains(string(f.JSON()), "Zebra") {
		t.Fatalf("%s in %s", got, f.JSON())
	}
	calls, err := Read(f.JSON(), Setting{LookupEnv: func(name string) (string, bool) { return `["` + name + ` is set"]`, true }})
	if err != nil || !strings.Contains(js(calls[3].Args), "FLOW_JSON is set") {
		t.Errorf("got %+v, %v", calls, err)
	}
}

func TestVariablesAreNamedForOneFlowAndNeverAsAShells(t *testing.T) {
	r := &History{Passwords: new(Passwords)}
	for _, typed := range [][2]string{{"earlier", "Password"}, {"one", "Password"}, {"two", "Pwd"}, {"three", "Password"}} {
		r.Passwords.Note(typed[0], typed[1])
	}
	did(t, r, 1, "navigate_page", `{"url": "http://app"}`)
	for _, value := range []string{"one", "two", "three", "one"} {
		did(t, r, 1, "fill", `{"target": {"name": "P"}, "value": "`+value+`"}`)
	}
	if got := strings.Join(flowOf(t, r).Variables, " "); got != "FLOW_PASSWORD FLOW_PWD FLOW_PASSWORD_2" {
		t.Error(got)
	}
}

func TestAWaitThatTimedOutIsKeptOrNamed(t *testing.T) {
	r := &History{Passwords: new(Passwords)}
	did(t, r, 1, "navigate_page", `{"url": "http://app"}`)
	did(t, r, 1, "wait_for", `{"text": "unmet"}`)
	did(t, r, 1, "evaluate_script", `{"function": "() => document.title"}`)
	did(t, r, 0, "mock_requests", `{"rules": []}`)
	if f := flowOf(t, r); len(f.Steps) != 4 || !f.Steps[1].Unmet || f.Notes != nil {
		t.Errorf("it is not kept in %s", f.JSON())
	}
	did(t, r, 1, "press_key", `{"key": "Enter"}`)
	if f := flowOf(t, r); len(f.Steps) != 4 || f.Steps[1].Unmet || len(f.Notes) != 1 || !strings.Contains(f.Notes[0], `["unmet"]`) {
		t.Errorf("it is not named in %s", f.JSON())
	}
}

func TestAFlowStartsWithWhatWasLeftOfItsRules(t *testing.T) {
	r := &History{Passwords: new(Passwords)}
	did(t, r, 0, "mock_requests", `{"rules": [{"url": "a", "times": 1, "abort": true}, {"url": "b", "times": 3, "abort": true}, {"url": "c", "abort": true}]}`)
	r.Add(Step{Action: action.NavigatePage.Action, Args: action.Args{"url": "http://app"}, Tab: 1, Hits: []int{1, 1, 9}})
	for range 2 { // an export spends nothing
		if got := js(flowOf(t, r).Steps[0].Args); got != `{"rules":[{"abort":true,"times":2,"url":"b"},{"abort":true,"url":"c"}]}` {
			t.Error(got)
		}
	}
}

func TestAPopupIsItsOpenersLastActionsAndLostKeysAreOneNote(t *testing.T) {
	r := &History{Passwords: new(Passwords), Dropped: true}
	did(t, r, 1, "navigate_page", `{"url": "http://app"}`)
	did(t, r, 1, "press_key", `{"key": "Enter"}`)
	did(t, r, 1, "wait_for", `{"text": "Opened"}`)
	r.AddPopup(Popup{Tab: 5, Opener: 1})
	r.Add(Step{Lost: "keys"})
	r.Add(Step{Lost: "keys"})
	if f, _ := r.Flow(true, "/", secret.NewMasker()); len(f.Steps[1].Popups) != 1 || len(f.Notes) != 2 {
		t.Errorf("the steps are %+v, and the notes %q", f.Steps, f.Notes)
	}
}

// stored is version 1 of the format, which every later release must read.
const stored = `{"version": 1, "notes": ["x"], "steps": [
	{"action": "mock_requests", "args": {"rules": [{"url": "http://app:1/api", "json": {"variable": "data"}}, {"url": "http://app:12/", "har": "a.har"}]}},
	{"action": "navigate_page", "args": {"url": "http://app:1/in"}}, // a comment
	{"action": "fill", "args": {"target": {"name": "P"}, "value": {"variable": "PASSWORD"}}},
]}`

var setting = Setting{Path: "/flows/f.json", Base: "https://ci/", LookupEnv: func(name string) (string, bool) { return "Qzx7", name == "PASSWORD" }}

func TestVersion1IsReadAtAnotherAddress(t *testing.T) {
	calls, err := Read([]byte(stored), setting)
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, c := range calls {
		got += js(c.Args)
	}
	const want = `{"rules":[{"json":"{\"variable\":\"data\"}","url":"https://ci/api"},{"har":"/flows/a.har","rebase":{"from":"http://app:1","to":"https://ci/"},"url":"http://app:12/"}]}{"url":"https://ci/in"}{"uid":{"name":"P"},"value":"Qzx7"}`
	if got != want || calls[2].Line != 4 || strings.Contains(calls[2].Written, "Qzx7") {
		t.Errorf("got %s, from %+v", got, calls)
	}
}

func TestAMistakeInAFileHasItsLine(t *testing.T) {
	for step, want := range map[string]string{
		`{"action": "clik"}`: "Did you mean click", `{"action": "click", "args": {"uid": "e4"}}`: "is a uid", `{"action": "click", "target": "Go"}`: "neither",
		`"click"`: "not an object", `{"action": "type_text", "args": {"text": {"variable": "NONE"}}}`: "NONE is not set", `{"action" "click"}`: "invalid character",
		`{"action": "wait_for", "args": {"txt": "a"}}`: "did you mean text",
	} {
		_, err := Read([]byte("{\"steps\": [\n{\"action\": \"list_pages\"},\n"+step+"]}"), setting)
		if err == nil || !strings.Contains(err.Error(), "f.json:3") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", step, err)
		}
	}
	if _, err := Read([]byte(`{"version": 2, "steps": []}`), setting); err == nil || !strings.Contains(err.Error(), "version is 2") {
		t.Errorf("a later version gave %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(stored)
	f.Fuzz(func(t *testing.T, file string) {
		if calls, err := Read([]byte(file), setting); (err == nil) == (len(calls) == 0) {
			t.Errorf("got %v, %v", calls, err)
		}
	})
}
