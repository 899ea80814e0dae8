package cli

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// parsed returns the checked arguments of a command line.
func parsed(t *testing.T, a *action.Action, line string) (action.Args, error) {
	t.Helper()
	words, _ := shellquote.Split(line)
	f, flags := formOf(a), pflag.NewFlagSet("", pflag.ContinueOnError)
	f.declare(flags)
	if err := flags.Parse(words); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	given, err := f.arguments(flags, flags.Args())
	if err != nil {
		return nil, err
	}
	_, args, err := action.Parse(a.Name, []byte(text.Marshal(withFormat(a, given))))
	return args, err
}

func TestEachActionsExampleIsTheSameAsACommand(t *testing.T) {
	for _, a := range action.All() {
		line := strings.Join(strings.SplitN(formOf(a).example(), " ", 3)[2:], "")
		_, want, _ := action.Parse(a.Name, []byte(a.Example))
		if got, err := parsed(t, a, line); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s %s: got %v, %v; want %v", a.Name, line, got, err, want)
		}
	}
}

func TestOperandsAndFlags(t *testing.T) {
	for line, want := range map[string]string{
		`click e12`:                     `{"uid":"e12"}`,
		`click 12`:                      `{"uid":{"name":"12"}}`,
		`click "Sign in" --role button`: `{"uid":{"name":"Sign in","role":"button"}}`,
		`click --testId go --modifiers Alt,Shift`: `{"modifiers":["Alt","Shift"],"uid":{"testId":"go"}}`,
		`fill Email ""`:                            `{"uid":{"name":"Email"},"value":""}`,
		`fill --role spinbutton -- -5`:             `{"uid":{"role":"spinbutton"},"value":"-5"}`,
		`fill Password --role textbox --secret pw`: `{"secret":"pw","uid":{"name":"Password","role":"textbox"}}`,
		`take_snapshot --interactive`:              `{"filter":"interactive"}`,
		`read_page --links=false`:                  `{"links":false}`,
		`wait_for "Saved, at last" Failed`:         `{"text":["Saved, at last","Failed"]}`,
		`wait_for --role alert --state hidden`:     `{"state":"hidden","uid":{"role":"alert"}}`,
		`evaluate_script document.title`:           `{"format":"script","function":"document.title"}`,
		`drag Card e9`:                             `{"from_uid":{"name":"Card"},"to_uid":"e9"}`,
		`upload_file Photo a.png b.png`:            `{"filePaths":["a.png","b.png"],"uid":{"name":"Photo"}}`,
		`check_layout 375 768`:                     `{"widths":[375,768]}`,
		`navigate_page back`:                       `{"type":"back"}`,
		`scroll down --amount 9`:                   `{"amount":9,"direction":"down"}`,
		`fill_form Name Ada e7 "[1]"`:              `{"elements":[{"uid":{"name":"Name"},"value":"Ada"},{"uid":"e7","value":"[1]"}]}`,
		`click Sign in`:                            "one operand too many",
		`emulate dark`:                             "may need a flag",
		`paste "a b"`:                              `{"text":"a b"}`,
		`fill Email`:                               "is required",
		`click --target Go --role link`:            "not both",
		`resize_page wide 1`:                       "width must be a whole number",
	} {
		name, rest, _ := strings.Cut(line, " ")
		a, _ := action.Find(name)
		args, err := parsed(t, a, rest)
		if got, _ := json.Marshal(args); err == nil && string(got) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
		}
	}
}
