package reply

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
)

// Mocking is a new set of rules, and what became of the last.
type Mocking struct{ Rules, Last []mock.Rule }

func (m Mocking) String() string {
	var b strings.Builder
	if len(m.Rules) == 0 {
		b.WriteString("No request is mocked now.")
	} else {
		fmt.Fprintf(&b, "%d rule(s) in force for all your tabs, from their next requests.", len(m.Rules))
	}
	for _, rule := range m.Rules {
		if rule.Archive == nil {
			continue
		}
		fmt.Fprintf(&b, "\nA HAR file gives %d answer(s).", rule.Archive.Usable)
		if rule.Archive.Bodiless > 0 {
			fmt.Fprintf(&b, " %d more were saved without a body, and are not used.", rule.Archive.Bodiless)
		}
	}
	if m.Last != nil {
		b.WriteString("\nThe last rules:")
	}
	for _, use := range m.Last {
		if fmt.Fprintf(&b, "\n- %s: %d hit(s)", text.Line(use.Method+" "+cmp.Or(use.URL, "**"), maxURL), use.Hits); use.Misses > 0 {
			fmt.Fprintf(&b, ", and %d request(s) that its file lacked", use.Misses)
		}
	}
	return b.String()
}

// maxRegions is how many places a comparison names.
const maxRegions = 5

// Compared is how a screenshot differs from a saved one. Its Screenshot shows where, if it does.
type Compared struct {
	Screenshot
	Was, Is              image.Point
	Pixels, Total, Noise int
	Regions              []image.Rectangle
	// New is the screenshot itself, if that was to be saved.
	New Saved
}

func (c Compared) String() string {
	var lines []string
	if c.Was != c.Is {
		lines = append(lines, fmt.Sprintf("The sizes differ: it was %dx%d, and is %dx%d. What only one covers counts as different.", c.Was.X, c.Was.Y, c.Is.X, c.Is.Y))
	}
	if c.Pixels == 0 {
		lines = append(lines, "No difference.")
	} else {
		share := strconv.FormatFloat(math.Ceil(1e5*float64(c.Pixels)/float64(c.Total))/1e3, 'f', -1, 64)
		lines = append(lines, fmt.Sprintf("%s%% differs: %d pixel(s), in %d place(s):", share, c.Pixels, len(c.Regions)))
		for _, r := range c.Regions[:min(len(c.Regions), maxRegions)] {
			lines = append(lines, fmt.Sprintf("- %dx%d at %d,%d", r.Dx(), r.Dy(), r.Min.X, r.Min.Y))
		}
		lines = append(lines, "They are red in "+string(c.Saved))
	}
	if c.Noise > 0 {
		lines = append(lines, fmt.Sprintf("%d pixel(s) on edges were put down to anti-aliasing.", c.Noise))
	}
	if c.New != "" {
		lines = append(lines, c.New.String())
	}
	return strings.Join(lines, "\n")
}

// Exported is a flow's file.
type Exported struct {
	Saved             Saved
	Playwright        bool
	Steps, Assertions int
	// EndsUnmet says that its last assertion is a wait that ran out of time.
	EndsUnmet        bool
	Variables, Notes []string
}

func (e Exported) String() string {
	command := "opencode-browser run FILE"
	if e.Playwright {
		command = "npx playwright test FILE"
	}
	lines := []string{e.Saved.String(), fmt.Sprintf("It has %d step(s), with %d assertion(s). Replay it with: %s", e.Steps, e.Assertions, command)}
	if e.Assertions == 0 {
		lines = append(lines, "It checks nothing. Add a wait_for for what should hold, and export again.")
	}
	if e.EndsUnmet {
		lines = append(lines, "Its last assertion timed out or found a fault, so it fails until that holds.")
	}
	if e.Variables != nil {
		lines = append(lines, "Set in its environment: "+strings.Join(e.Variables, ", ")+".")
	}
	if e.Playwright {
		lines = append(lines, "Playwright starts signed out.")
	}
	return strings.Join(append(lines, e.Notes...), "\n")
}
