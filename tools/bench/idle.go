package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	workFor   = 5 * time.Second
	leaveFor  = time.Minute
	sampleFor = 30 * time.Second
	idleRuns  = 5
)

// animation moves a box in every frame, and notes the time of each.
const animation = `<button>Go</button><div id=box style="width: 100px; height: 100px; background: teal"></div><script>
	const drawn = []
	requestAnimationFrame(function draw(time) {
		drawn.push(Date.now())
		box.style.marginLeft = time / 5 % 500 + "px"
		requestAnimationFrame(draw)
	})</script>`

// animated is a browser with one such tab.
type animated struct {
	*client
	worked          time.Time
	browser, broker int
	// The CPU times are those of sampleFor.
	browserTime, brokerTime time.Duration
}

// idle measures an animated tab in a window: while an agent works in it, and once it has been left alone.
func (b *bench) idle() {
	last := b.last()
	display, stop := startDisplay()
	defer stop()

	// All are sampled in the same seconds, since what else the machine does costs more than an idle tab.
	tabs := map[*tool][]*animated{}
	for range min(*runs, idleRuns) {
		for _, t := range []*tool{ours, last} {
			c := t.startOn(display)
			defer c.close()
			tabs[t] = append(tabs[t], b.animate(c))
		}
	}
	time.Sleep(leaveFor)
	sample := func() {
		for _, a := range slices.Concat(tabs[ours], tabs[last]) {
			a.browserTime, a.brokerTime = familyTime(a.browser)-a.browserTime, processes()[a.broker].own-a.brokerTime
		}
	}
	sampled := time.Now()
	sample()
	time.Sleep(sampleFor)
	sample()

	perSecond := func(label string, period time.Duration, unit string, of func(*animated) int) {
		cells := []any{label}
		for _, t := range []*tool{ours, last} {
			var samples []int
			for _, a := range tabs[t] {
				samples = append(samples, of(a))
			}
			rate := func(n int) float64 { return float64(n) / period.Seconds() }
			cells = append(cells, fmt.Sprintf("%.1f%s (%.1f to %.1f)", rate(median(samples)), unit, rate(slices.Min(samples)), rate(slices.Max(samples))))
		}
		row(cells...)
	}
	header("An animated tab in a window, each second", ours.name, last.name)
	perSecond("Frames while an agent works in it", workFor, "", func(a *animated) int { return a.frames(a.worked, workFor) })
	perSecond("Frames after a minute alone", sampleFor, "", func(a *animated) int { return a.frames(sampled, sampleFor) })
	perSecond("The browser's CPU time after a minute alone", sampleFor, " ms", func(a *animated) int { return int(a.browserTime.Milliseconds()) })
	perSecond("The broker's CPU time after a minute alone", sampleFor, " ms", func(a *animated) int { return int(a.brokerTime.Milliseconds()) })
}

// animate opens the animation, and works in it.
func (b *bench) animate(c *client) *animated {
	c.open(c, b.site.URL+"/animation")
	status := c.status()
	check(!status.Browser.Headless, "%s has no window", c.name)

	a := &animated{client: c, worked: time.Now(), browser: status.Browser.PID, broker: status.Broker.PID}
	for time.Since(a.worked) < workFor {
		c.do("click", args{"target": args{"role": "button", "name": "Go"}})
		time.Sleep(time.Second) // as a quick model would
	}
	return a
}

// frames counts those that the animation drew in a period.
func (c *client) frames(start time.Time, period time.Duration) int {
	count := fmt.Sprintf("() => drawn.filter(time => time >= %d && time < %d).length", start.UnixMilli(), start.Add(period).UnixMilli())
	return must(strconv.Atoi(find(`^(\d+)`, c.do("evaluate_script", args{"function": count, "waitForStableDom": false}))))
}

// process has the CPU time of one that is running, and of its children that have ended.
type process struct {
	parent     int
	own, ended time.Duration
}

func processes() map[int]process {
	const tick = 10 * time.Millisecond // Linux's USER_HZ
	all := map[int]process{}
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		data, _ := os.ReadFile(path)
		stat := string(data)
		if stat == "" {
			continue // it has ended
		}
		fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
		field := func(n int) int { return must(strconv.Atoi(fields[n-3])) } // as proc(5) numbers them
		pid := must(strconv.Atoi(filepath.Base(filepath.Dir(path))))
		all[pid] = process{field(4), time.Duration(field(14)+field(15)) * tick, time.Duration(field(16)+field(17)) * tick}
	}
	return all
}

// familyTime is the CPU time of a process and all its descendants.
func familyTime(root int) (total time.Duration) {
	all := processes()
	check(all[root].own > 0, "process %d has gone", root)
	for pid, p := range all {
		for pid != root && pid != 0 {
			pid = all[pid].parent
		}
		if pid == root {
			total += p.own + p.ended
		}
	}
	return total
}
