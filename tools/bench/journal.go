package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

var (
	sentLines = regexp.MustCompile(`\nSent.*`)
	recording = regexp.MustCompile(`recording=(\S+)`)
)

// with returns a client of this project that has some settings.
func with(settings ...string) *client {
	changed := *ours
	changed.command = func(home string, headless bool) *exec.Cmd {
		cmd := ours.command(home, headless)
		cmd.Env = append(cmd.Env, settings...)
		return cmd
	}
	return changed.start()
}

func percent(part, whole float64) string { return fmt.Sprintf("%+.1f%%", 100*part/(whole-part)) }

// journal gives what that costs the first five tasks. A difference of two wall times is mostly noise, so the broker's
// own clock is read too.
func (b *bench) journal() {
	const debug = "OPENCODE_BROWSER_LOG=debug"
	kept, unkept := with(debug), with(debug, "OPENCODE_BROWSER_HISTORY_DAYS=0")
	defer kept.close()
	defer unkept.close()
	play := func(c *client) time.Duration {
		time.Sleep(200 * time.Millisecond)
		c.exchange = nil
		return timed(func() {
			for _, t := range allTasks[:5] {
				t.plays[ours](c, b.site.URL+t.path)
			}
		})
	}
	recorded := func() (sum time.Duration) {
		for _, match := range recording.FindAllSubmatch(must(ourCommand(path("bin"), kept.home, "opencode-browser", "logs").Output()), -1) {
			sum += must(time.ParseDuration(string(match[1])))
		}
		return sum
	}
	play(kept)
	play(unkept)
	var on, off, own []time.Duration
	for range *runs {
		before := recorded()
		on, off = append(on, play(kept)), append(off, play(unkept))
		own = append(own, recorded()-before)
	}
	all, without := tokens(kept.exchange...), 0
	for _, said := range kept.exchange {
		without += tokens(sentLines.ReplaceAllString(said, ""))
	}
	header("The first five tasks", "With", "Without", "Added")
	row("Time, beside `historyDays: 0`", median(on), median(off), percent((median(on)-median(off)).Seconds(), median(on).Seconds()))
	row("Time, less all that the broker took to make, mask and write the records", median(on), median(on)-median(own), percent(median(own).Seconds(), median(on).Seconds()))
	row("Tokens, beside the same replies with no `Sent:` line", all, without, percent(float64(all-without), float64(all)))
	fmt.Println()
	b.timeline(kept, unkept)
}

// timeline times the dashboard's on a long session, in a second browser.
func (b *bench) timeline(c, screen *client) {
	const steps = 10_000
	logs := must(filepath.Glob(filepath.Join(c.home, "state", "*", "journal")))
	check(len(logs) == 1, "the journals are %v", logs)
	log := journal.Open(logs[0]).Log("long")
	log.Keep(time.Hour)
	for i := range steps {
		page := fmt.Sprint(b.site.URL, "/orders/", i)
		log.Add(journal.Entry{Record: journal.Record{
			By: journal.Agent, Action: "click", URL: page, Title: fmt.Sprint("Order ", i), Elements: []journal.Element{{Role: "button", Name: "Save"}},
			Sent: []journal.Write{{Method: "PUT", URL: page, Status: 200}},
		}})
	}
	address := find(`(\S+)`, string(must(ourCommand(path("bin"), c.home, "opencode-browser", "dashboard").Output())))
	screen.do("navigate_page", args{"url": address}, "wait_for", args{"text": fmt.Sprint(steps, " steps"), "timeout": 60_000})
	inPage := func(act, until string) time.Duration {
		said := screen.do("evaluate_script", args{"function": `async () => {
			const $ = (selector) => document.querySelector(selector), began = performance.now();` + act + `
			do await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))); while (!(` + until + `));
			return (performance.now() - began).toFixed(1) + "ms" }`})
		return must(time.ParseDuration(find(`([\d.]+ms)`, said)))
	}
	var opened, searched []time.Duration
	for range *runs {
		opened = append(opened, inPage(`$("#ended li button").click();`, `$(".found").innerText == "10000 steps"`))
		searched = append(searched, inPage(`$("#timeline input").value = "order 77"; $("#timeline form").oninput();`, `$(".found").innerText.includes(" of ")`))
	}
	header("A timeline of 10,000 steps", "Until it is drawn")
	row("Opening it", median(opened))
	row("A search", median(searched))
}
