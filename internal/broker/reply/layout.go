package reply

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxFaults keeps a check to a few hundred tokens.
const maxFaults = 10

// Layout is what is wrong with a page at some widths.
type Layout struct {
	Widths []int
	Faults []Fault
}

// Fault is one thing, as it is where it is worst. Of two kinds, that with the lower Rank is the worse.
type Fault struct {
	Kind, Element, Other string
	Rank, Like           int
	Amount               float64
	Size                 [2]float64
	widths               []int
}

// Add takes in a fault that was found at a width.
func (l *Layout) Add(f Fault, width int) {
	i := slices.IndexFunc(l.Faults, func(known Fault) bool { return known.Kind == f.Kind && known.Element == f.Element })
	if i < 0 {
		i, l.Faults = len(l.Faults), append(l.Faults, f)
	}
	known := &l.Faults[i]
	if f.widths = known.widths; f.Amount > known.Amount {
		*known = f
	}
	known.widths = append(known.widths, width)
}

func (l Layout) String() string {
	if l.Faults == nil {
		return "No layout fault at " + numbers(l.Widths) + "."
	}
	faults := slices.SortedStableFunc(slices.Values(l.Faults), func(a, b Fault) int { return cmp.Or(a.Rank-b.Rank, cmp.Compare(b.Amount, a.Amount)) })
	lines := []string{"Layout faults at " + numbers(l.Widths) + ", the worst first:"}
	for _, f := range faults[:min(len(faults), maxFaults)] {
		line := text.Line(f.Element, maxTitle) + " " + f.problem()
		if len(f.widths) < len(l.Widths) {
			line += ", at " + numbers(f.widths)
		}
		if f.Like > 0 {
			line += fmt.Sprintf("; and %d like it", f.Like)
		}
		lines = append(lines, line)
	}
	if len(faults) > maxFaults {
		lines = append(lines, "There are more. Fix these, and check again.")
	}
	return strings.Join(lines, "\n")
}

func (f Fault) problem() string {
	switch f.Kind {
	case "viewport":
		return fmt.Sprintf("is laid out %.0f px wide and shrunk, for want of a viewport meta tag with width=device-width", f.Amount)
	case "overflow":
		return fmt.Sprintf("overflows the page by %.0f px", f.Amount)
	case "cut":
		return fmt.Sprintf("is cut off by %.0f px", f.Amount)
	case "spill":
		return fmt.Sprintf("overflows its box by %.0f px", f.Amount)
	case "overlap":
		return "overlaps " + text.Line(f.Other, maxTitle)
	case "contrast":
		return fmt.Sprintf("has a contrast of only %.1f:1", math.Floor(-f.Amount*10)/10)
	}
	return fmt.Sprintf("is too small to tap, being %.0fx%.0f", f.Size[0], f.Size[1])
}

func numbers(list []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ", ")
}
