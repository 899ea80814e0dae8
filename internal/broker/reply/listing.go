package reply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// shortEntry is how much is shown of each entry of a list that does not fit.
const shortEntry = 300

// Page says which part of a list is shown. The zero value is all of it.
type Page struct {
	// Index counts from 0, and First, the first entry shown, from 1.
	Index, Count, First, Total int
	// Invalid says that another was asked for, which there is not.
	Invalid bool
}

// listing is a list of the page's doings, oldest first.
type listing struct {
	// heading has lines of our own.
	heading []string
	entries []string
	// counts has how many things each entry stands for.
	counts []int
	empty  string
}

func newListing(page Page, shown, dropped int, empty string) listing {
	l := listing{empty: empty}
	if dropped > 0 {
		l.heading = append(l.heading, fmt.Sprintf("[%d older ones were dropped, being past the limit of what is kept.]", dropped))
	}
	if page.Invalid {
		l.heading = append(l.heading, "There is no such page; this is the first.")
	}
	if page.Count > 1 {
		l.heading = append(l.heading, fmt.Sprintf("Showing %d-%d of %d (Page %d of %d).", page.First, page.First+shown-1, page.Total, page.Index+1, page.Count))
	}
	if page.Index+1 < page.Count {
		l.heading = append(l.heading, fmt.Sprintf("Next page: %d", page.Index+1))
	}
	return l
}

func (l *listing) add(entry string, count int) {
	l.entries, l.counts = append(l.entries, quote(entry)), append(l.counts, count)
}

func (l listing) String() string {
	if l.entries == nil {
		return strings.Join(append(l.heading, l.empty), "\n")
	}
	return strings.Join(slices.Concat(l.heading, l.entries), "\n")
}

// newest returns as many of the last entries as fit, each cut short, and counts the rest.
func (l listing) newest(room size) string {
	var left int
	for _, count := range l.counts {
		left += count
	}
	note := func() string {
		if left == 0 {
			return "[Long ones are cut short.]"
		}
		return fmt.Sprintf("[%d older ones do not fit, and long ones are cut short. Filter them, or use pageSize.]", left)
	}
	room = room.less(sizeOf(strings.Join(append(slices.Clip(l.heading), note()), "\n")))
	var shown []string
	for i, entry := range slices.Backward(l.entries) {
		entry = text.Cut(entry, shortEntry)
		if needs := sizeOf(entry); needs.bytes > room.bytes || needs.lines > room.lines {
			break
		}
		shown, room, left = append(shown, entry), room.less(sizeOf(entry)), left-l.counts[i]
	}
	slices.Reverse(shown)
	return strings.Join(slices.Concat(l.heading, []string{note()}, shown), "\n")
}
