package reply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/outbox"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Sent are the requests by which the session's pages have written, or tried to, since the last reply.
type Sent []outbox.Write

func (all Sent) String() string {
	named := slices.SortedStableFunc(slices.Values(all), func(a, b outbox.Write) int { return cmp.Compare(rank(a), rank(b)) })
	var lines []string
	var beacons int
	for _, w := range named {
		line := w.Line(w.Page)
		switch rest, sent := strings.CutPrefix(line, "Sent:"); {
		case w.Minor && sent && !w.Late:
			beacons += 1 + w.More
		case w.Minor && w.Refusal == "" && !w.Held:
		case sent && w.Late:
			lines = append(lines, "Sent since the last reply:"+rest)
		default:
			lines = append(lines, line)
		}
	}
	if lines = few(lines, "see list_network_requests"); beacons > 0 {
		lines = append(lines, fmt.Sprintf("Sent: %d beacon(s)", beacons))
	}
	return strings.Join(lines, "\n")
}

// rank puts first what the model most needs to know.
func rank(w outbox.Write) int {
	switch {
	case w.Minor:
		return 3
	case w.Failed() || w.Held:
		return 0
	case w.Late:
		return 2
	}
	return 1
}

func (all Sent) masked(m secret.Masker) Sent {
	all = slices.Clone(all)
	for i := range all {
		all[i].URL = m.Address(all[i].URL)
	}
	return all
}
