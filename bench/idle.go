package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	workFor   = 5 * time.Second
	leaveFor  = time.Minute
	sampleFor = 30 * time.Second
)

// animation moves a box in every frame, and notes the time of each.
const animation = `<button>Go</button><div id=box style="width: 100px; height: 100px; background: teal"></div><script>
	const drawn = []
	requestAnimationFrame(function draw(time) {
		drawn.push(Date.now())
		box.style.marginLeft = time / 5 % 500 + "px"
		requestAnimationFrame(draw)
	})</script>`

// idleCost is what one run finds. The frames are those of workFor and of sampleFor.
type idleCost struct {
	workFrames, idleFrames int
	browser, broker        time.Duration
}

// idle measures an animated tab in a window: while an agent works in it, and once it has been left alone.
func (b *bench) idle() {
	last, remove := lastRelease()
	defer remove()
	display, stop := startDisplay()
	defer stop()

	costs := map[*tool][]idleCost{}
	for range min(*runs, longRuns) {
		for _, t := range []*tool{ours, last} {
			costs[t] = append(costs[t], b.animate(t, display))
		}
	}
	perSecond := func(label string, period time.Duration, unit string, of func(idleCost) int) {
		cells := []any{label}
		for _, t := range []*tool{ours, last} {
			var samples []int
			for _, cost := range costs[t] {
				samples = append(samples, of(cost))
			}
			cells = append(cells, fmt.Sprintf("%.1f%s", float64(median(samples))/period.Seconds(), unit))
		}
		row(cells...)
	}
	header("An animated tab in a window, each second", ours.name, last.name)
	perSecond("Frames while an agent works in it", workFor, "", func(c idleCost) int { return c.workFrames })
	perSecond("Frames after a minute alone", sampleFor, "", func(c idleCost) int { return c.idleFrames })
	perSecond("The browser's CPU time after a minute alone", sampleFor, " ms", func(c idleCost) int { return int(c.browser.Milliseconds()) })
	perSecond("The broker's CPU time after a minute alone", sampleFor, " ms", func(c idleCost) int { return int(c.broker.Milliseconds()) })
}

func (b *bench) animate(t *tool, display string) (cost idleCost) {
	c := t.startOn(display)
	defer c.close()
	c.open(c, b.site.URL+"/animation")
	status := c.status()
	check(!status.Browser.Headless, "%s has no window", t.name)

	worked := time.Now()
	for time.Since(worked) < workFor {
		c.do("click", args{"target": args{"role": "button", "name": "Go"}})
		time.Sleep(time.Second) // as a quick model would
	}
	time.Sleep(leaveFor)

	sampled := time.Now()
	browser, broker := familyTime(status.Browser.PID), processes()[status.Broker.PID].own
	time.Sleep(sampleFor)
	cost.browser = familyTime(status.Browser.PID) - browser
	cost.broker = processes()[status.Broker.PID].own - broker

	cost.workFrames, cost.idleFrames = c.frames(worked, workFor), c.frames(sampled, sampleFor)
	return cost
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
