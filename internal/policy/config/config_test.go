package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// machine returns the environment of a user who has these programs on the PATH.
func machine(t *testing.T, programs ...string) Env {
	home := Canonical(t.TempDir())
	for _, program := range programs {
		if err := os.WriteFile(filepath.Join(home, program), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return Env{"HOME": home, "PATH": home}
}

// with returns a copy that has more settings, as NAME=value without the prefix.
func (e Env) with(settings ...string) Env {
	list := e.List()
	for _, setting := range settings {
		list = append(list, Prefix+setting)
	}
	return ParseEnv(list)
}

func load(t *testing.T, env Env) *Config {
	t.Helper()
	c, err := Load(env, "/project")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDefaults(t *testing.T) {
	env := machine(t, "chromium")
	c := load(t, env.with("HEADLESS=", "MAX_PAGES=  "))
	limits := Limits{MaxPages: 5, Operation: 540 * time.Second, Idle: 30 * time.Minute, MaxOutput: 20000, History: 7 * 24 * time.Hour, FileAccess: WriteAccess}
	if c.Browser.Headless || !reflect.DeepEqual(c.Limits, limits) || c.Browser.Linger != 3*time.Second ||
		c.Browser.MaxWorkers != 8 || c.Browser.Port != 0 || c.Browser.Startup != 20*time.Second {
		t.Errorf("got %+v", c)
	}
	if want := env["HOME"] + "/.config/opencode-browser-mcp/chromium"; c.Browser.Profile != want {
		t.Errorf("the profile is %s, want %s", c.Browser.Profile, want)
	}
}

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	env := machine(t, "chromium")
	c := load(t, env.with("HEADLESS= On\r", "LINGER_SECONDS=0.25", "LOG=DEBUG", "PROFILE=~/my profile", `ARGS=--a="b c" '$(d)'`))
	if !c.Browser.Headless || c.Browser.Linger != 250*time.Millisecond || c.Log.String() != "DEBUG" {
		t.Errorf("got %+v", c)
	}
	if c.Browser.Profile != env["HOME"]+"/my profile" || !slices.Equal(c.Browser.Args, []string{"--a=b c", "$(d)"}) {
		t.Errorf("got %+v", c.Browser)
	}
}

func TestBadValuesNameTheirVariable(t *testing.T) {
	env := machine(t, "chromium")
	for _, setting := range []string{
		"HEADLESS=maybe", "MAX_PAGES=0", "MAX_PAGES=2.5", "LINGER_SECONDS=-1", "LINGER_SECONDS=NaN", "LINGER_SECONDS=3s",
		"OPERATION_SECONDS=0", "LOG=loud", "ALLOWED_HOSTS=https://a.com", "ALLOWED_HOSTS=,", "BLOCKED_HOSTS=*a.com", "FILE_ACCESS=all",
		"CDP_PORT=65536", "IDLE_MINUTES=never", "MAX_WORKERS=0", "SESSION_LAYOUT=tiled", `ARGS="open`,
	} {
		name, _, _ := strings.Cut(setting, "=")
		if _, err := Load(env.with(setting), "/"); !fault.Has(err, fault.ConfigInvalid) || !strings.Contains(err.Error(), Prefix+name) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestEveryRouteToAProfileMeetsAtOneLock(t *testing.T) {
	env := machine(t, "chromium")
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(env["HOME"], link); err != nil {
		t.Fatal(err)
	}
	direct, linked := load(t, env.with("PROFILE=~/p")), load(t, env.with("PROFILE="+link+"/p/", "HOME=/elsewhere"))
	if direct.Paths.Lock() != linked.Paths.Lock() {
		t.Errorf("%s and %s differ", direct.Paths.Lock(), linked.Paths.Lock())
	}
}

func TestOnlyListedVariablesArePassedOn(t *testing.T) {
	got := ParseEnv([]string{"API_KEY=secret", "LC_TIME=C", "DISPLAY=", "NODE_OPTIONS=--inspect", Prefix + "LOG=warn"}).List()
	if want := []string{"LC_TIME=C", Prefix + "LOG=warn"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAProjectCannotSupplyTheBrowser(t *testing.T) {
	env := machine(t, "chromium")
	t.Chdir(env["HOME"])
	env["PATH"] = ".:"
	if path, ok := env.LookPath("chromium"); ok {
		t.Errorf("found %s", path)
	}
}

func TestEachBrandIsDetectedInOrderWithItsTwoProfiles(t *testing.T) {
	programs := []string{"chromium", "google-chrome-stable", "helium", "brave-browser", "microsoft-edge"}
	for i, want := range []struct{ brand, everyday string }{
		{"chromium", "chromium"}, {"chrome", ""}, {"helium", "net.imput.helium"}, {"brave", "BraveSoftware/Brave-Browser"}, {"edge", ""},
	} {
		env := machine(t, programs[i:]...)
		if b := load(t, env).Browser; b.Executable != env["HOME"]+"/"+programs[i] || b.Profile != env["HOME"]+"/.config/opencode-browser-mcp/"+want.brand {
			t.Errorf("%s: got %+v", want.brand, b)
		}
		if want.everyday == "" {
			continue
		}
		if got := load(t, env.with("PROFILE=Everyday")).Browser.Profile; got != env["HOME"]+"/.config/"+want.everyday {
			t.Errorf("%s: the everyday profile is %s", want.brand, got)
		}
	}
}

func TestABrandIsToldFromAPath(t *testing.T) {
	for path, want := range map[string]Brand{
		"/no/google/chrome/chrome":           Chrome,
		"/no/Google Chrome":                  Chrome,
		"/no/microsoft/msedge/msedge":        Edge,
		"/no/helium/chrome":                  Helium,
		"/no/Helium-1.2-x86_64.AppImage":     Helium,
		"/no/playwright/chrome-linux/chrome": Chromium,
		"/no/knowledge/wrapper":              Chromium,
	} {
		if got := productOf(path, sandbox{}).brand; got != want {
			t.Errorf("%s is taken for %s", path, got)
		}
	}
}

func TestAWindowsBrowserIsRefused(t *testing.T) {
	env := machine(t, "chrome.exe")
	if _, err := Load(env.with("EXECUTABLE=chrome.exe"), "/"); !fault.Has(err, fault.BrowserNotFound) || !strings.Contains(err.Error(), "WSL") {
		t.Errorf("got %v", err)
	}
}
