package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/proc"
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
		time.Sleep(3 * time.Second) // as sessions come: not on each other's heels
		var c *client
		joined = append(joined, timed(func() { c = ours.join(first.home); ours.open(c, b.site.URL+"/small") }))
		_ = c.session.Close()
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

func (c *client) status() (status ipc.Status) {
	check(json.Unmarshal(must(ourCommand(c.home, "opencode-browser", "status", "--json").Output()), &status) == nil, "no status")
	return status
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// together runs f in each of n sessions at once.
func (c *client) together(n int, f func(*client)) {
	var wg sync.WaitGroup
	failures := make(chan any, n)
	for i := range n {
		wg.Go(func() {
			defer func() { failures <- recover() }()
			f(&client{tool: ours, session: c.session, id: fmt.Sprint("s", i)})
		})
	}
	wg.Wait()
	for range n {
		failure := <-failures
		check(failure == nil, "%v", failure)
	}
	c.calls++
}

// longRuns is how many runs a median is of when each takes a minute.
const longRuns = 3

func (b *bench) scale() {
	c := ours.start()
	defer c.close()
	header("Sessions at once, each signing in 5 times", "Time", "For each session", "Broker")
	for _, n := range []int{1, 4, 16, 32} {
		signIn := func(s *client) { allTasks[0].plays[ours](s, b.site.URL+"/signin") }
		c.together(n, signIn) // which starts their workers
		broker := c.status().Broker.PID
		var resident []int64
		took := medianTime(longRuns, func() {
			c.together(n, func(s *client) {
				for range 5 {
					signIn(s)
				}
			})
			resident = append(resident, proc.Resident(broker))
		})
		row(n, took, took/time.Duration(n), megabytes(median(resident)))
	}

	fmt.Println()
	header("Rows in a table", "`find`", "Broker just after")
	for _, rows := range []int{1000, 10000} {
		func() {
			c := ours.start()
			defer c.close()
			ours.open(c, fmt.Sprint(b.site.URL, "/table?rows=", rows))
			broker, resident := c.status().Broker.PID, []int64{}
			took := medianTime(longRuns, func() {
				c.do("take_snapshot", args{"find": "ORD-999"})
				resident = append(resident, proc.Resident(broker))
			})
			row(rows, took, megabytes(median(resident)))
		}()
	}
}

func (b *bench) memory() {
	labels := []string{"A worker", "An adapter that serves 16 sessions", "The broker with 16 sessions at work", "A sleeping session, beside its tabs"}
	samples := make([][]int64, len(labels))
	for range longRuns {
		for i, bytes := range b.resident() {
			samples[i] = append(samples[i], bytes)
		}
	}
	header("Resident memory", "")
	for i, label := range labels {
		row(label, megabytes(median(samples[i])))
	}
}

// resident measures the rows of memory, in their order.
func (b *bench) resident() []int64 {
	c := ours.start()
	defer c.close()
	work := func(s *client) { s.do("navigate_page", args{"url": b.site.URL + "/widgets"}, "take_snapshot", args{}) }
	const settle = 10 * time.Second
	c.together(1, work)
	time.Sleep(settle)
	one := c.status()
	c.together(16, work)
	atWork := []int64{one.Sessions[0].WorkerMemoryBytes, proc.Resident(c.pid), c.status().Broker.MemoryBytes}
	time.Sleep(time.Minute + settle)
	asleep := c.status()
	sleepers := len(slices.DeleteFunc(asleep.Sessions, func(s ipc.SessionStatus) bool { return s.WorkerPID != nil }))
	check(sleepers == 15, "%d sessions sleep", sleepers)
	return append(atWork, (asleep.Broker.MemoryBytes-one.Broker.MemoryBytes)/int64(sleepers))
}
