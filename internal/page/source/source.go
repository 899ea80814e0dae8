// Package source finds the lines of a project that are behind an element or a request.
//
// It says only what a build or a project's file shows, and never guesses. Every path comes from a page, so a file is
// opened only through [Finder.Read].
package source

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

// Place is a line of a file. The zero value is unknown.
type Place struct {
	File string
	// Lines has none if only the file is known, and several if the line is one of those.
	Lines []int
	// Served says that File is an address, since nothing tells what it was built from.
	Served bool
	// Imports says that it may be in a file that File imports.
	Imports bool
}

// Finder finds places for one call in one tab.
type Finder struct {
	Log  *capture.Log
	Load capture.Loader
	// Project is where paths are shown from, and Server is where the page's server was started, or "".
	Project, Server string
	// Read returns a file, if the session's rules allow it.
	Read func(path string) (content string, ok bool)
}

// Callers returns a stack with its files as the project has them.
func (f Finder) Callers(ctx context.Context, p cdp.Process, stack capture.Stack) capture.Stack {
	f.Log.MapStacks(ctx, p, []*capture.Stack{&stack}, f.Load)
	for i, call := range stack {
		if call.Origin != nil {
			stack[i].URL, _ = f.open(call.URL)
		}
	}
	return stack
}

// decoration is what bundlers put around a path.
var decoration = regexp.MustCompile(`^/?(@fs\b|\[project\]/|\([\w-]+\)/)|\?.*`)

// open returns a path as it is to be shown, and the file's content if that can be had.
func (f Finder) open(path string) (shown, content string) {
	path = decoration.ReplaceAllString(path, "")
	tries := []string{filepath.Join(cmp.Or(f.Server, f.Project), path), filepath.Join(f.Project, path)}
	if filepath.IsAbs(path) {
		tries = slices.Insert(tries, 0, path)
	}
	for _, try := range tries {
		if content, ok := f.Read(try); ok {
			return f.relative(try), content
		}
	}
	return f.relative(path), ""
}

func (f Finder) relative(path string) string {
	if inside, err := filepath.Rel(f.Project, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

func (f Finder) placeOf(call capture.Frame) Place {
	if call.Origin == nil {
		return served(call.URL, call.Line)
	}
	file, content := f.open(call.URL)
	return Place{File: file, Lines: linesNow(call.Origin.Content(), content, call.Line)}
}

// linesNow returns where a line of a file is now. A page that has been updated in place keeps some of the older code.
func linesNow(built, now string, line int) (lines []int) {
	trimmed := func(content string) (lines []string) {
		for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
			lines = append(lines, strings.TrimSpace(line))
		}
		return lines
	}
	was, is := trimmed(built), trimmed(now)
	if line < 1 || line > len(was) || now == "" || slices.Equal(was, is) {
		return []int{line}
	}
	for i, text := range is {
		if text == was[line-1] {
			lines = append(lines, i+1)
		}
	}
	return lines
}

func served(address string, line int) Place {
	if !strings.Contains(address, "/") { // as for a script that was only evaluated
		return Place{}
	}
	address, _, _ = strings.Cut(address, "?")
	return Place{File: address, Lines: []int{line}, Served: true}
}

// inLibrary reports whether a place is in a package that the project has installed.
func (p Place) inLibrary() bool { return strings.Contains(p.File, "node_modules") }

// lineAt returns the number of the line that an offset is in.
func lineAt(content string, offset int) int { return strings.Count(content[:offset], "\n") + 1 }
