package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func (e Env) withFile(t *testing.T, content string) Env {
	write(t, filepath.Join(e.configDir(), fileName), content)
	return e
}

func TestAVariableWinsOverAnOptionAndThatOverTheFile(t *testing.T) {
	env := machine(t, "chromium").withFile(t, `{"maxPages": 1, "maxOutput": 1000, "maxWorkers": 1, "profile": "mine"}`)
	c := load(t, env.with(`PLUGIN_OPTIONS={"maxPages": 2, "maxOutput": 2000, "compactTools": false}`, "MAX_PAGES=3"))
	if got := fmt.Sprint(c.Limits.MaxPages, c.Limits.MaxOutput, c.Browser.MaxWorkers); got != "3 2000 1" || c.Browser.Profile != env.configDir()+"/mine" {
		t.Errorf("got %s, and the profile %s", got, c.Browser.Profile)
	}
}

func TestTheFilesRulesAreAFloor(t *testing.T) {
	env := machine(t, "chromium").withFile(t, `{"allowedHosts": ["a.com"], "blockedHosts": ["b.com"], "fileRoots": ["/r"], "fileAccess": "read"}`)
	for _, wider := range []Env{
		env.with("ALLOWED_HOSTS=*", "BLOCKED_HOSTS=c.com", "FILE_ROOTS=/r/in,/out", "FILE_ACCESS=write"),
		env.with(`PLUGIN_OPTIONS={"allowedHosts": ["*"], "blockedHosts": ["c.com"], "fileRoots": ["/r/in", "/out"], "fileAccess": "write"}`),
	} {
		l := load(t, wider).Limits
		if got := fmt.Sprint(l.AllowedHosts, l.BlockedHosts, l.FileRoots, l.FileAccess == ReadAccess); got != "[[*] [a.com]] [b.com c.com] [/r/in] true" {
			t.Errorf("got %s", got)
		}
	}
}

func TestAHomeHasAFileOfItsOwn(t *testing.T) {
	env := machine(t, "chromium").withFile(t, `{"maxPages": 1}`)
	write(t, env["HOME"]+"/apart/config.json", `{"maxPages": 2}`)
	for _, apart := range []Env{env.with("HOME=~/apart"), env.with(`PLUGIN_OPTIONS={"home": "~/apart"}`)} {
		if c := load(t, apart); c.Limits.MaxPages != 2 || !Within(c.File, c.Private()...) || !Within(c.Browser.Profile, env["HOME"]+"/apart") {
			t.Errorf("got %+v", c)
		}
	}
}

func TestTheFileIsReadAsPeopleSaveIt(t *testing.T) {
	const clean = `{"headless": true, "maxPages": 8, "blockedHosts": ["a.com", "b.com"], "args": ["--x=é y"]}`
	env := machine(t, "chromium")
	want := load(t, env.withFile(t, clean))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, file := range []string{
		wide, "\ufeff" + clean, "// mine\r\n" + strings.ReplaceAll(clean, `"]`, `", /* more */]`) + " // the end",
		`{"version": "1", "headless": "Yes", "maxPages": "8", "blockedHosts": "a.com, b.com", "args": "--x='é y'", "profile": null, "executable": ""}`,
	} {
		if got := load(t, env.withFile(t, file)); !reflect.DeepEqual(got.Limits, want.Limits) || !reflect.DeepEqual(got.Browser, want.Browser) {
			t.Errorf("%q gives %+v", file, got)
		}
	}
	for _, file := range []string{"{}", `{"version": 1.0}`, "// nothing yet"} {
		if c := load(t, env.withFile(t, file)); !reflect.DeepEqual(c.Limits, load(t, env.withFile(t, `{"version": 1}`)).Limits) {
			t.Errorf("%q gives %+v", file, c)
		}
	}
}

func TestWhatIsWrongIsNamedWithItsPlace(t *testing.T) {
	env := machine(t, "chromium")
	refused := func(env Env, wanted ...string) {
		t.Helper()
		_, err := Load(env, "/")
		for _, want := range wanted {
			if !fault.Has(err, fault.ConfigInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q in it", err, want)
			}
		}
	}
	refused(env.with(`PLUGIN_OPTIONS={"compact": false}`), `plugin option "compact"`, `"compactTools"?`)
	refused(env.with(`PLUGIN_OPTIONS={"compactTools": "no"}`), "true or false")
	refused(env.with(`PLUGIN_OPTIONS={"home": ""}`), "a path")
	refused(env.with(`PLUGIN_OPTIONS="headless"`), "not a JSON object")
	for file, wanted := range map[string][]string{
		"{\n\n\"blockHosts\": []}":                  {`"blockHosts" in `, "config.json:3", `"blockedHosts"?`},
		`{"OPENCODE_BROWSER_MAX_PAGES": 1}`:         {`"maxPages"?`},
		" \n":                                       {"is empty"},
		`{"colour": 1}`:                             {"opencode-browser config"},
		`{"maxPages": 2.5}`:                         {"is 2.5", "whole number"},
		`{"blockedHosts": ["https://a.com/"]}`:      {"list of hosts"},
		`{"blockedHosts": [["a.com"]]}`:             {"list of hosts"},
		`{"blockedHosts": {"a.com": true}}`:         {"list of hosts"},
		`{"allowedHosts": ""}`:                      {"list of hosts"},
		`{"allowedHosts": null}`:                    {"list of hosts"},
		`{"blockedHosts": [null]}`:                  {"list of hosts"},
		`{"blockedHosts": ["a.com:99999"]}`:         {"list of hosts"},
		`{"blockedHosts": ["a.com:080"]}`:           {"list of hosts"},
		`{"blockedHosts": ["[:::]"]}`:               {"list of hosts"},
		`{"profile": ""}`:                           {"a path"},
		`{"headless": [true]}`:                      {"true or false"},
		`{"blockedHosts": [], "blockedHosts": []}`:  {"a second time"},
		`{"blockedHosts": ["a.com"] "maxPages": 1}`: {"line 1, column 28"},
		"{\"profile\": \"caf\xe9\"}":                {"UTF-8"},
		`{"version": 2, "newThing": 1}`:             {"reads version 1"},
		`{"home": "/elsewhere"}`:                    {"plugin option"},
	} {
		refused(env.withFile(t, file).with("MAX_PAGES=1", "BLOCKED_HOSTS=a.com"), wanted...)
	}

	file := filepath.Join(env.configDir(), fileName)
	_ = os.Rename(file, file+"c")
	refused(env, "config.jsonc is not read")
	_ = os.Symlink("/no/such/dotfiles", file)
	refused(env, "cannot read the settings")
}

func TestAChangeToTheFileIsNoticed(t *testing.T) {
	env := machine(t, "chromium")
	first := load(t, env)
	if same, err := first.Current(); same != first || err != nil {
		t.Errorf("got %v, %v", same, err)
	}
	env.withFile(t, `{"maxPages": 9}`)
	if now, err := first.Current(); err != nil || now.Limits.MaxPages != 9 {
		t.Errorf("got %v, %v", now, err)
	}
	env.withFile(t, `{"maxPages": `)
	if _, err := first.Current(); !fault.Has(err, fault.ConfigInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAMisspeltVariableIsPointedOut(t *testing.T) {
	got := Env{}.with("BLOCKED_HOST=a.com", "HEADLESS=1", "PLUGIN_OPTIONS={}", "SOMEONE_ELSES=1").Misspelt()
	if len(got) != 1 || !strings.HasSuffix(got[0], Prefix+"BLOCKED_HOSTS?") {
		t.Errorf("got %q", got)
	}
}

func TestEachEditionHasAProfileOfItsOwn(t *testing.T) {
	for program, want := range map[string][2]string{
		"vivaldi-stable": {"vivaldi", "vivaldi"}, "vivaldi-snapshot": {"vivaldi-snapshot", "vivaldi-snapshot"}, "opera": {"opera", "opera"},
		"brave-browser-nightly": {"brave-nightly", "BraveSoftware/Brave-Browser-Nightly"}, "dev/chromium": {"chromium", "chromium"},
		"google-chrome-beta": {"chrome-beta"}, "google/chrome-unstable/chrome": {"chrome-dev"}, "microsoft-edge-dev": {"edge-dev"},
	} {
		env := machine(t)
		write(t, filepath.Join(env["HOME"], program), "")
		env = env.with("EXECUTABLE=~/" + program)
		if got := load(t, env).Browser.Profile; got != env.configDir()+"/"+want[0] {
			t.Errorf("%s has %s", program, got)
		}
		c, err := Load(env.with("PROFILE=everyday"), "/")
		if want[1] == "" && !strings.Contains(fmt.Sprint(err), "refuses to be debugged") || want[1] != "" && (err != nil || c.Browser.Profile != env["HOME"]+"/.config/"+want[1]) {
			t.Errorf("%s, every day: %+v, %v", program, c, err)
		}
	}
}

func TestAProfileInUseStaysInUse(t *testing.T) {
	for record, want := range map[string]string{
		`{"settings": {"brand": "chromium"}}`:                        "chromium chromium",
		`{"settings": {"brand": "chromium", "edition": "chromium"}}`: "vivaldi chromium",
		`{"settings": {"brand": "chromium", "edition": "vivaldi"}}`:  "chromium chromium-stable",
	} {
		env := machine(t, "chromium", "vivaldi")
		write(t, filepath.Join(env.configDir(), "chromium", appName, "browser.json"), record)
		if got := filepath.Base(load(t, env.with("EXECUTABLE=vivaldi")).Browser.Profile) + " " + filepath.Base(load(t, env).Browser.Profile); got != want {
			t.Errorf("after %s, Vivaldi and Chromium have %s", record, got)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`{"blockedHosts": ["a.com"], /* c */ "args": "a 'b c'", "idleMinutes": 1e9, "fileRoots": ["~"],}`)
	f.Fuzz(func(t *testing.T, file string) {
		values, err := fileValues(jsonc.Members, "/none/config.json", []byte(file))
		c := &Config{Env: Env{"HOME": "/none"}, Values: map[string][]Value{}}
		if err == nil {
			err = c.take(values)
		}
		if err != nil && !fault.Has(err, fault.ConfigInvalid) || c.Limits.Idle < 0 || c.Limits.Operation < 0 {
			t.Errorf("got %+v, %v", c, err)
		}
	})
}
