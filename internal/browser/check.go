package browser

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Check reports why the client's browser cannot start in this environment, or
// must not. It changes nothing.
func Check(client *config.Config, env config.Env) error {
	b := client.Browser
	if !b.Headless && runtime.GOOS == "linux" && env["DISPLAY"] == "" && env["WAYLAND_DISPLAY"] == "" {
		return fault.New(fault.NoDisplay, "there is no display to open the browser on").
			Advise("Set %sHEADLESS=true to run it without a window, or set DISPLAY or WAYLAND_DISPLAY.", config.Prefix)
	}
	if err := cmp.Or(checkLock(b.Profile), checkBrand(client), checkKeyring(b, env)); err != nil || b.Port == 0 {
		return err
	}
	return checkPort(b.Port)
}

var browserName = regexp.MustCompile(`(?i)chrom|helium|brave|edge`)

// checkLock reads Chromium's lock, a link to HOST-PID. Chromium itself clears one
// whose process is gone; given one that lives, it would hand our command line over.
func checkLock(profile string) error {
	path := filepath.Join(profile, "SingletonLock")
	holder, _ := os.Readlink(path)
	dash := strings.LastIndexByte(holder, '-')
	if dash < 0 {
		return nil
	}
	if host, _ := os.Hostname(); holder[:dash] != host {
		return fault.New(fault.ProfileInUse, "the profile is locked by a browser on another host, %s", text.Quote(holder[:dash], 100)).
			Advise("Close it there. If none is running, as after a container or this machine was renamed, remove %s.", path)
	}
	pid, _ := strconv.Atoi(holder[dash+1:])
	if _, alive := proc.Find(pid); alive && browserName.MatchString(proc.Name(pid)) {
		return inUse(profile, "pid "+strconv.Itoa(pid))
	}
	return nil
}

func inUse(profile, who string) error {
	return fault.New(fault.ProfileInUse, "another browser (%s) has %s open", who, profile).
		Advise("Quit that browser, or set %sPROFILE to another directory.", config.Prefix)
}

// checkBrand keeps a profile with its brand. Each has its own key for cookies, and
// deletes those that it cannot read.
func checkBrand(client *config.Config) error {
	b, last := client.Browser, readRecord(client.Paths).Settings.Brand
	owner := cmp.Or(client.Env.EverydayOwner(b.Profile), last, b.Brand)
	if owner == b.Brand {
		return nil
	}
	err := fault.New(fault.ProfileUnsafe, "%s is a %s profile, and %s would lose its logins", b.Profile, owner, b.Brand).
		Advise("Set %sEXECUTABLE to %s, or %[1]sPROFILE to another directory.", config.Prefix, owner)
	if owner == last {
		err.Hint += " If it is the same browser under another name, remove " + client.Paths.Browser() + "."
	}
	return err
}
