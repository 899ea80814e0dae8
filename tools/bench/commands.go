package main

import (
	"os/exec"
	"strconv"
	"time"
)

// commands times a step as a process of its own, with the browser up. The two take turns.
func (b *bench) commands() {
	mine, theirs := ours.start(), agentBrowser.start()
	defer mine.close()
	defer theirs.close()
	url, count := b.site.URL+"/small", 0
	programs := []func(words ...string) *exec.Cmd{
		func(words ...string) *exec.Cmd {
			mine.calls++
			return ourCommand(ours.bin, mine.home, "opencode-browser", words...)
		},
		func(words ...string) *exec.Cmd {
			theirs.calls++
			cmd := theirs.program()
			cmd.Args = append(cmd.Args[:1], words...)
			return cmd
		},
	}
	header("A command", ours.name, agentBrowser.name, "Ratio")
	for _, step := range [][2][]string{
		{{"goto", url}, {"open", url}},
		{{"snapshot", "--interactive"}, {"snapshot", "-i"}},
		{{"click", "--selector", "button"}, {"click", "button"}},
		{{"fill", "--selector", "input"}, {"fill", "input"}},
		{{"press", "a"}, {"press", "a"}},
		{{"eval", "document.title"}, {"eval", "document.title"}},
	} {
		var samples [2][]time.Duration
		for range 3 * *runs {
			for i, words := range step {
				if count++; words[0] == "fill" {
					words = append(words, strconv.Itoa(count))
				}
				samples[i] = append(samples[i], timed(func() { must(programs[i](words...).Output()) }))
			}
		}
		row("`"+step[0][0]+"`", median(samples[0]), median(samples[1]), ratio(median(samples[0]), median(samples[1])))
	}
}
