package config

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// installation is a browser's program and what can be told from it.
type installation struct {
	program string
	product product
	edition string
	box     sandbox
	// windows says that it runs outside WSL, where our pipes and paths mean nothing.
	windows bool
}

// sandbox names the Snap or Flatpak package that confines a browser, if any does.
type sandbox struct{ snap, flatpak string }

// data is a directory that the confined browser may write to.
func (s sandbox) data(env Env) string {
	if s.snap != "" {
		return filepath.Join(env["HOME"], "snap", s.snap, "common")
	}
	return filepath.Join(env["HOME"], ".var", "app", s.flatpak, "config")
}

// What wrapper scripts say.
var (
	runsSnap    = regexp.MustCompile(`(?:/snap/bin/|\bsnap run )([a-z0-9-]+)`)
	runsFlatpak = regexp.MustCompile(`\bflatpak run (?:-\S+ +)*([\w-]+(?:\.[\w-]+){2,})`)
	runsWindows = regexp.MustCompile(`/mnt/[a-z]/.*\.exe\b`)
)

func examine(program string) installation {
	script, target := scriptOf(program), Canonical(program)
	in := installation{program: program, windows: strings.EqualFold(filepath.Ext(target), ".exe") || runsWindows.MatchString(script)}
	if filepath.Base(target) == "snap" { // /snap/bin holds links to it
		in.box.snap = filepath.Base(program)
	} else if match := runsSnap.FindStringSubmatch(program + "\n" + script); match != nil {
		in.box.snap = match[1]
	} else if match := runsFlatpak.FindStringSubmatch(script); match != nil {
		in.box.flatpak = match[1]
	}
	in.product = productOf(program, in.box)
	in.edition = editionOf(program, in.box, in.product.brand)
	return in
}

// scriptOf returns the start of a program that is a script, or "".
func scriptOf(program string) string {
	f, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	start, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	if !bytes.HasPrefix(start, []byte("#!")) {
		return ""
	}
	return string(start)
}

func (c *Config) findBrowser() (installation, error) {
	name := c.Browser.Executable
	if name == "" {
		return c.Env.detectBrowser()
	}
	problem := "is not a program"
	if program, ok := c.Env.LookPath(name); ok {
		if in := examine(program); !in.windows {
			return in, nil
		}
		problem = "runs in Windows, out of reach; install a browser inside WSL"
	}
	return installation{}, fault.New(fault.BrowserNotFound, "%s is %s, which %s", c.place("EXECUTABLE"), text.Quote(name, 300), problem).
		Advise("Set it to the browser's full path, or unset it to have one detected.")
}

func (e Env) detectBrowser() (installation, error) {
	for _, product := range products {
		for _, place := range product.places(e) {
			if program, ok := e.LookPath(place); ok {
				if in := examine(program); !in.windows {
					return in, nil
				}
			}
		}
	}
	return installation{}, fault.New(fault.BrowserNotFound, "none of Chromium, Google Chrome, Helium, Brave and Edge is installed").
		Advise("Install one (in WSL, its Linux package), or set %sEXECUTABLE to a browser's path.", Prefix)
}
