package browser

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Check reports why the client's browser cannot start in this environment, or
// must not. It changes nothing.
func Check(client *config.Config, env config.Env) error {
	b := client.Browser
	if !b.Headless && runtime.GOOS == "linux" && env["DISPLAY"] == "" && env["WAYLAND_DISPLAY"] == "" {
		return fault.New(fault.NoDisplay, "there is no display to open the browser on").
			Advise("Set %sHEADLESS=true to run it without a window, or set DISPLAY or WAYLAND_DISPLAY.", config.Prefix)
	}
	if err := cmp.Or(CheckLock(b.Profile), checkBrand(client), checkKeyring(b, env)); err != nil || b.Port == 0 {
		return err
	}
	return checkPort(b.Port)
}

// oldest is the first Chromium that has all that we use. The last to come were the sanitizer, for a paste, and a network rule of its own for each address.
const oldest = 146

// tooOld lets a product pass whose version it cannot read.
func tooOld(product string) error {
	var major int
	_, version, _ := strings.Cut(product, "/")
	if _, err := fmt.Sscanf(version, "%d.", &major); err != nil || major >= oldest {
		return nil
	}
	return fault.New(fault.BrowserStartFailed, "the browser is %s, and the oldest that works is version %d", text.Line(product, 60), oldest).
		Advise("Update it, or set %sEXECUTABLE to a newer one.", config.Prefix)
}

var browserName = regexp.MustCompile(`(?i)chrom|helium|brave|edge|vivaldi|opera|thorium|yandex`)

// lockOf reads Chromium's lock, a link to HOST-PID. It gives the host only if that is another, and else the pid
// only if it lives: Chromium itself clears the lock of one that has gone.
func lockOf(system, profile string) (otherHost string, pid int) {
	holder, _ := os.Readlink(filepath.Join(profile, lockFile))
	dash := strings.LastIndexByte(holder, '-')
	if dash < 0 {
		return "", 0
	}
	// A Mac takes a new name from each network, so there Chromium goes by the pid alone.
	if host, _ := os.Hostname(); holder[:dash] != host && system != "darwin" {
		return holder[:dash], 0
	}
	pid, _ = strconv.Atoi(holder[dash+1:])
	if _, alive := proc.Find(pid); !alive || !browserName.MatchString(proc.Name(pid)) {
		return "", 0
	}
	return "", pid
}

// CheckLock fails if a browser has the profile open. One that was started on it would hand that our command line.
func CheckLock(profile string) error {
	switch host, pid := lockOf(runtime.GOOS, profile); {
	case host != "":
		return fault.New(fault.ProfileInUse, "the profile is locked by a browser on another host, %s", text.Quote(host, 100)).
			Advise("Close it there. If none is running, as after a container or this machine was renamed, remove %s.", filepath.Join(profile, lockFile))
	case pid != 0:
		err := inUse(profile, "pid "+strconv.Itoa(pid))
		return err.Advise("%s If it has no window, `kill -INT %d` ends it, and its logins are kept.", err.Hint, pid)
	}
	return nil
}

func inUse(profile, who string) *fault.Error {
	return fault.New(fault.ProfileInUse, "another browser (%s) has %s open", who, profile).
		Advise("Set %sATTACH=true to work in that browser as it is. Or quit it, or set %[1]sPROFILE to another directory.", config.Prefix)
}

// checkBrand keeps a profile with its brand. Each has its own key for cookies, and
// deletes those that it cannot read.
func checkBrand(client *config.Config) error {
	b, recorded := client.Browser, readRecord(client.Paths).Settings
	last := recorded.Maker()
	if recorded.Edition == "" && recorded.Brand == b.Brand { // from before browsers of no known brand were told apart
		last = b.Maker()
	}
	owner := cmp.Or(string(client.Env.EverydayOwner(b.Profile)), last, b.Maker())
	if owner == b.Maker() {
		return nil
	}
	err := fault.New(fault.ProfileUnsafe, "%s is a %s profile, and %s would lose its logins", b.Profile, owner, b.Maker()).
		Advise("Set %sEXECUTABLE to %s, or %[1]sPROFILE to another directory.", config.Prefix, owner)
	if owner == last {
		err.Hint += " If it is the same browser under another name, remove " + client.Paths.Browser() + "."
	}
	return err
}
