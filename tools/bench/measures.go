package main

import (
	"maps"
	"os"
	"path/filepath"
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

func (b *bench) actions() {
	our, bare := ours.start(), devtools.start()
	defer our.close()
	defer bare.close()
	url := b.site.URL + "/small"
	header("Action", ours.name, "A bare worker")
	for _, a := range []struct {
		name, element string
		args          args
	}{
		{"navigate_page", "", args{"url": url}},
		{"take_snapshot", "", args{}},
		{"click", `button "Go"`, args{}},
		{"fill", `textbox "Name"`, args{"value": "Ada"}},
		{"press_key", "", args{"key": "a"}},
		{"evaluate_script", "", args{"function": "() => document.title"}},
		{"take_screenshot", "", args{}},
		{"list_console_messages", "", args{}},
		{"list_network_requests", "", args{}},
		{"click", `link "File"`, args{}},
		{"click", `link "Away"`, args{}},
	} {
		ours.open(our, url)
		devtools.open(bare, url)
		ourArgs, bareArgs, times := maps.Clone(a.args), maps.Clone(a.args), 3**runs
		if bareArgs["pageId"] = 1; a.element != "" {
			ourArgs["uid"] = find(`\[(e\d+)\] `+a.element, our.do("take_snapshot", args{}))
			bareArgs["uid"] = find(`uid=(\S+) `+a.element, bare.call("take_snapshot", args{"pageId": 1}))
		}
		if strings.HasPrefix(a.element, "link") {
			times = 3 // within the tab limit
		}
		row(strings.TrimSpace(a.name+" "+a.element), medianTime(times, func() { our.do(a.name, ourArgs) }), medianTime(times, func() { bare.call(a.name, bareArgs) }))
	}
}
