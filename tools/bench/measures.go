package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// snapshot returns a tool's whole or interactive snapshot, or "" if it has none such.
func (c *client) snapshot(interactive bool) string {
	switch {
	case c.tool == ours:
		file := filepath.Join(c.home, "snapshot.txt") // a reply would be cut to its budget
		c.do("take_snapshot", args{"filePath": file, "filter": map[bool]string{true: "interactive", false: "all"}[interactive]})
		return string(must(os.ReadFile(file)))
	case c.tool == agentBrowser:
		return c.batch(map[bool][]string{true: {"snapshot", "-i"}, false: {"snapshot"}}[interactive])
	case interactive:
		return ""
	case c.tool == devtools:
		return c.call("take_snapshot", args{"pageId": 1})
	default:
		return c.call("browser_snapshot", args{})
	}
}

func (b *bench) snapshots() {
	clients := map[*tool]*client{}
	for _, t := range tools {
		clients[t] = t.start()
		defer clients[t].close()
	}
	toolHeader("Tokens")
	for _, page := range []string{"go_spec.html", "widgets"} {
		for _, kind := range []string{"whole", "interactive"} {
			across(page+", "+kind, func(t *tool) any {
				t.open(clients[t], b.site.URL+"/"+page)
				if text := clients[t].snapshot(kind == "interactive"); text != "" {
					return tokens(text)
				}
				return "none"
			})
		}
	}
}

func (b *bench) starts() {
	listed, opened := map[*tool][]time.Duration{}, map[*tool][]time.Duration{}
	for range *runs {
		for _, t := range tools {
			func() {
				started := time.Now()
				c := t.start()
				defer c.close()
				listed[t] = append(listed[t], time.Since(started))
				t.open(c, b.site.URL+"/small")
				opened[t] = append(opened[t], time.Since(started))
			}()
			time.Sleep(time.Second) // for its browser to finish exiting
		}
	}
	toolHeader("From launching the server")
	across("To the tool list", func(t *tool) any { return median(listed[t]) })
	across("To the first page", func(t *tool) any { return median(opened[t]) })

	first := ours.start()
	defer first.close()
	ours.open(first, b.site.URL+"/small")
	var joined []time.Duration
	for range *runs {
		var c *client
		joined = append(joined, timed(func() { c = first.another(); ours.open(c, b.site.URL+"/small") }))
		defer func() { _ = c.session.Close() }()
	}
	row("To a new session's first page, browser up", median(joined), "", "", "")
}

// actions times each on a page where a click changes a count, and a key goes to a field.
func (b *bench) actions(display string) {
	clients := []*client{ours.startOn(display), b.last().startOn(display), devtools.startOn(display)}
	for _, c := range clients {
		defer c.close()
	}
	url := b.site.URL + "/small"
	header("Action", ours.name, b.last().name, "Ratio", "A bare worker")
	for _, a := range []struct {
		name, element string
		args          args
	}{
		{"navigate_page", "", args{"url": url}},
		{"take_snapshot", "", args{}},
		{"click", `button "Go"`, args{}},
		{"fill", `textbox "Name"`, args{"value": "Ada #"}},
		{"press_key", "", args{"key": "a"}},
		{"evaluate_script", "", args{"function": "() => document.title"}},
		{"take_screenshot", "", args{}},
		{"list_console_messages", "", args{}},
		{"list_network_requests", "", args{}},
		{"click", `link "File"`, args{}},
		{"click", `link "Away"`, args{}},
	} {
		var medians []time.Duration
		for _, c := range clients {
			c.open(c, url)
			do, arguments, uid := func(name string, a args) string { return c.do(name, a) }, maps.Clone(a.args), `\[(e\d+)\] `
			if c.tool == devtools {
				do, uid = func(name string, a args) string { a["pageId"] = 1; return c.call(name, a) }, `uid=(\S+) `
			}
			if a.element != "" {
				arguments["uid"] = find(uid+a.element, do("take_snapshot", args{}))
			}
			times := 3 * *runs
			if strings.HasPrefix(a.element, "link") {
				times = 3 // within the tab limit
			}
			medians = append(medians, medianTime(times, func() {
				if value, ok := a.args["value"].(string); ok { // so that each fill changes the field
					arguments["value"] = strings.Replace(value, "#", strconv.Itoa(c.calls), 1)
				}
				do(a.name, arguments)
			}))
		}
		row(strings.TrimSpace(a.name+" "+a.element), medians[0], medians[1], ratio(medians[0], medians[1]), medians[2])
	}
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.2f", a.Seconds()/b.Seconds()) }
