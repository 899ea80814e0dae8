package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

func (c *client) status() (status ipc.Status) {
	check(json.Unmarshal(must(ourCommand(c.bin, c.home, "opencode-browser", "status", "--json").Output()), &status) == nil, "no status")
	return status
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// atOnce runs f n times at once.
func atOnce(n int, f func(i int)) {
	var wg sync.WaitGroup
	failures := make(chan any, n)
	for i := range n {
		wg.Go(func() {
			defer func() { failures <- recover() }()
			f(i)
		})
	}
	wg.Wait()
	for range n {
		failure := <-failures
		check(failure == nil, "%v", failure)
	}
}

// together runs f in each of n sessions of one adapter at once.
func (c *client) together(n int, f func(*client)) {
	c.calls++
	atOnce(n, func(i int) { f(&client{tool: ours, session: c.session, id: fmt.Sprint("s", i)}) })
}

// longRuns is how many runs a median is of when each takes a minute.
const longRuns = 3

func (b *bench) scale() {
	c := ours.start()
	defer c.close()
	header("Sessions at once, each signing in 5 times", "Time", "For each session", "Broker")
	for _, n := range []int{1, 4, 16, 32} {
		signIn := func(s *client) { allTasks[0].plays[ours](s, b.site.URL+"/signin") }
		c.together(n, signIn) // which opens their tabs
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
}

// kilobytes returns a field of a process's file in /proc, in bytes.
func kilobytes(pid int, file, field string) int64 {
	content := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))))
	return must(strconv.ParseInt(find(`(?m)^`+field+`:\s+(\d+) kB`, content), 10, 64)) << 10
}

// peak is the most memory that a process has ever had resident.
func peak(pid int) int64 { return kilobytes(pid, "status", "VmHWM") }

// busySessions is how many are at work when memory is measured.
const busySessions = 32

func (b *bench) memory() {
	header("Memory", "")
	for _, measure := range []struct {
		name string
		run  func(*client) int64
	}{
		{"32 sessions at work through one adapter: its peak and the broker's", b.sharedAdapter},
		{"32 sessions at work through an adapter each: all of them and the broker, shared pages counted once", b.ownAdapters},
		{"The broker's peak during a whole snapshot of 20,000 rows", func(c *client) int64 {
			c.open(c, b.site.URL+"/table?rows=20000")
			find(`(cursor)`, c.do("take_snapshot", args{}))
			return peak(c.status().Broker.PID)
		}},
		{"The broker's peak when a page logs 100,000 lines and 100 of 1 MB, which are then listed", func(c *client) int64 {
			c.open(c, b.site.URL+"/small")
			c.do("evaluate_script", args{"function": "() => { for (let i = 0; i < 100100; i++) console.log(i, i < 1e5 || 'x'.repeat(1e6)) }"})
			find(`(100099)`, c.do("list_console_messages", args{}))
			return peak(c.status().Broker.PID)
		}},
		{"A worker, while it is leased", func(c *client) int64 {
			c.do("navigate_page", args{"url": b.site.URL + "/small"}, "get_css_styles", args{"target": "Go"})
			return c.status().Sessions[0].WorkerMemoryBytes
		}},
	} {
		samples := make([]int64, longRuns)
		for i := range samples {
			func() {
				c := ours.start()
				defer c.close()
				samples[i] = measure.run(c)
			}()
		}
		row(measure.name, megabytes(median(samples)))
	}
}

// work is what each of the busy sessions does.
func (b *bench) work(c *client) {
	allTasks[0].plays[ours](c, b.site.URL+"/signin")
	c.do("navigate_page", args{"url": b.site.URL + "/widgets"}, "take_snapshot", args{}, "take_screenshot", args{},
		"list_console_messages", args{}, "list_network_requests", args{})
}

// busyBroker returns the broker's pid, after checking that it is all that there is to count.
func (c *client) busyBroker() int {
	status := c.status()
	check(len(status.Sessions) == busySessions, "%d sessions", len(status.Sessions))
	for _, s := range status.Sessions {
		check(s.WorkerPID == nil, "%s has a worker", s.ID)
	}
	return status.Broker.PID
}

func (b *bench) sharedAdapter(c *client) int64 {
	c.together(busySessions, b.work)
	return peak(c.pid) + peak(c.busyBroker())
}

func (b *bench) ownAdapters(first *client) (bytes int64) {
	clients := []*client{first}
	for len(clients) < busySessions {
		c := first.another()
		defer func() { _ = c.session.Close() }()
		clients = append(clients, c)
	}
	atOnce(busySessions, func(i int) { b.work(clients[i]) })
	for _, c := range clients {
		bytes += kilobytes(c.pid, "smaps_rollup", "Pss")
	}
	return bytes + kilobytes(first.busyBroker(), "smaps_rollup", "Pss")
}
