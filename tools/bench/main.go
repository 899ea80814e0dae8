// Command bench measures this project beside its peers, on the same pages in one
// run, and prints the tables of docs/performance.md. Run it with `make bench`.
package main

import (
	"flag"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	runs  = flag.Int("runs", 9, "how many runs each median is of")
	only  = flag.String("only", "", "run only the sections that match this")
	peers = flag.String("peers", "", "compare only with the peers whose names match this")
	show  = flag.Bool("v", false, "print every call and reply")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	tools = slices.DeleteFunc(tools, func(t *tool) bool { return t != ours && !regexp.MustCompile(*peers).MatchString(t.name) })
	b := &bench{site: newSite()}
	defer b.site.Close()
	remove := func() {}
	b.last = sync.OnceValue(func() (last *tool) {
		last, remove = lastRelease()
		return last
	})
	defer func() { remove() }()
	for _, section := range []struct {
		name string
		run  func()
	}{
		{"Tasks, headless", headless(b.tasks)}, {"Tasks, in a window", inWindow(b.tasks)}, {"Idle", b.idle},
		{"Widgets, in a window", inWindow(b.widgets)}, {"Articles, in a window", inWindow(b.articles)}, {"Snapshots", b.snapshots}, {"Starting", b.starts},
		{"Actions, headless", headless(b.actions)}, {"Actions, in a window", inWindow(b.actions)},
		{"Large pages, headless", headless(b.largePages)}, {"Large pages, in a window", inWindow(b.largePages)},
		{"Long lists, in a window", inWindow(b.longLists)}, {"Scale", b.scale}, {"Dashboard", b.dashboard}, {"Journal", b.journal},
		{"Commands", b.commands}, {"Developing", b.developing}, {"Replay", b.replay}, {"Memory", b.memory},
	} {
		if regexp.MustCompile(*only).MatchString(section.name) {
			fmt.Printf("\n### %s\n\n", section.name)
			section.run()
		}
	}
}

func headless(run func(display string)) func() { return func() { run(noDisplay) } }

func inWindow(run func(display string)) func() {
	return func() {
		display, stop := startDisplay()
		defer stop()
		run(display)
	}
}

type bench struct {
	site *site
	// last builds the last release, once.
	last func() *tool
}

// must panics, so that the deferred calls stop every process that is running.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf(format, args...))
	}
}

func row(cells ...any) {
	for _, cell := range cells {
		if d, ok := cell.(time.Duration); ok {
			if cell = fmt.Sprintf("%.0f ms", d.Seconds()*1000); d < 10*time.Millisecond {
				cell = fmt.Sprintf("%.1f ms", d.Seconds()*1000)
			}
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func header(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("| --- ", len(cells)) + "|")
}

// across writes a row with a cell for each tool, and then any more.
func across(label string, cell func(*tool) any, more ...any) {
	cells := []any{label}
	for _, t := range tools {
		cells = append(cells, cell(t))
	}
	row(append(cells, more...)...)
}

func toolHeader(label string, more ...any) {
	cells := []any{label}
	for _, t := range tools {
		cells = append(cells, t.name)
	}
	header(append(cells, more...)...)
}

func median[T ~int | ~int64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func timed(f func()) time.Duration {
	started := time.Now()
	f()
	return time.Since(started)
}

func medianTime(times int, f func()) time.Duration {
	samples := make([]time.Duration, times)
	for i := range samples {
		samples[i] = timed(f)
	}
	return median(samples)
}
