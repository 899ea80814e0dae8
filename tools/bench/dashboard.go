package main

import (
	"fmt"
	"strings"
	"time"
)

// dashboard times twelve sessions at work, in turns with and without a second browser that shows all their cards.
func (b *bench) dashboard() {
	const sessions = 12
	c, screen := ours.start(), ours.start()
	defer c.close()
	defer screen.close()
	work := func(times int) {
		c.together(sessions, func(s *client) {
			for range times {
				allTasks[0].plays[ours](s, b.site.URL+"/signin")
			}
		})
	}
	work(1) // which opens their tabs
	address := strings.TrimSpace(string(must(ourCommand(path("bin"), c.home, "opencode-browser", "dashboard").Output())))
	screen.do("navigate_page", args{"url": "about:blank"}, "emulate", args{"viewport": "1920x1200"})

	var alone, watched []time.Duration
	for range *runs {
		alone = append(alone, timed(func() { work(3) }))
		screen.do("navigate_page", args{"url": address},
			"wait_for", args{"function": fmt.Sprintf(`document.querySelectorAll(".picture img[src]").length == %d`, sessions), "timeout": 60_000})
		watched = append(watched, timed(func() { work(3) }))
		screen.do("navigate_page", args{"url": "about:blank"})
	}
	header("12 sessions, each signing in 3 times", "Alone", "Watched", "Added")
	row("Time", median(alone), median(watched), fmt.Sprintf("%+.1f%%", 100*(median(watched).Seconds()/median(alone).Seconds()-1)))
}
