package main

import (
	"fmt"
	"path/filepath"
	"time"
)

// largePages times the first query of a page that has just loaded, which is the slowest.
func (b *bench) largePages(display string) {
	now, last := ours.startOn(display), b.last().startOn(display)
	defer now.close()
	defer last.close()

	header("The last row of a table", "1,000 rows", "10,000 rows", "20,000 rows", "The last release, 10,000 rows", "Ratio")
	for _, query := range []struct {
		name, action string
		args         func(text string) args
	}{
		{"`find`", "take_snapshot", func(text string) args { return args{"find": text} }},
		{"A target", "evaluate_script", func(text string) args {
			return args{"function": "e => e.textContent", "args": []args{{"role": "cell", "name": text}}, "waitForStableDom": false}
		}},
		{"`wait_for`", "wait_for", func(text string) args { return args{"text": text} }},
	} {
		measure := func(c *client, rows int) time.Duration {
			samples, text := make([]time.Duration, longRuns), fmt.Sprintf("TRK%dX", rows)
			for i := range samples {
				c.open(c, fmt.Sprint(b.site.URL, "/table?rows=", rows))
				samples[i] = timed(func() { find("("+text+")", c.do(query.action, query.args(text))) })
			}
			c.open(c, "about:blank")
			return median(samples)
		}
		mine, theirs := measure(now, 10000), measure(last, 10000)
		row(query.name, measure(now, 1000), mine, measure(now, 20000), theirs, ratio(mine, theirs))
	}

	fmt.Println()
	header("`fill_form` of 20 fields", "In 100 elements", "In 5,000", "Ratio")
	for _, c := range []*client{now, last} {
		small, large := b.fillAmong(c, 0), b.fillAmong(c, 4900)
		row(c.name, small, large, ratio(large, small))
	}
}

// fillAmong times the long form in a page with so many other elements.
func (b *bench) fillAmong(c *client, others int) time.Duration {
	samples := make([]time.Duration, longRuns)
	for i := range samples {
		seen := c.do("navigate_page", args{"url": fmt.Sprint(b.site.URL, "/form?others=", others)}, "take_snapshot", args{"filter": "interactive"})
		var elements []args // the form that both releases take
		for _, pair := range fieldsIn(seen, longFields) {
			elements = append(elements, args{"uid": pair[0], "value": pair[1]})
		}
		samples[i] = timed(func() { c.do("fill_form", args{"elements": elements}) })
	}
	return median(samples)
}

// longLists times read_table on a list that draws eleven rows at a time.
func (b *bench) longLists(display string) {
	pages, stop := serveWidgets()
	defer stop()
	c := ours.startOn(display)
	defer c.close()
	header("`read_table` of a windowed list", "Time", "For 1,000 rows", "The broker's peak")
	for _, rows := range []int{1000, 10_000, 100_000} {
		c.open(c, fmt.Sprint(pages, "/windowed?rows=", rows))
		took := timed(func() {
			find(fmt.Sprintf("(Read %d of)", rows), c.do("read_table", args{"target": args{"selector": "#Order"}, "filePath": filepath.Join(c.home, "rows.csv")}))
		})
		row(fmt.Sprint(rows, " rows"), took, took*1000/time.Duration(rows), megabytes(peak(c.status().Broker.PID)))
	}
}
