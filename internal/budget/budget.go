// Package budget fits text into a number of bytes and of lines.
package budget

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Size is an amount of text.
type Size struct{ Bytes, Lines int }

// Of measures s, with the newline that would follow it.
func Of(s string) Size { return Size{len(s) + 1, strings.Count(s, "\n") + 1} }

// Less returns what is left of s after other.
func (s Size) Less(other Size) Size {
	return Size{max(0, s.Bytes-other.Bytes), max(0, s.Lines-other.Lines)}
}

// Share divides room among parts. Those that need less than an equal share get
// all they need, and the others split the rest.
func Share(room Size, parts []Size) []Size {
	shares := slices.Clone(parts)
	level(room.Bytes, shares, func(s *Size) *int { return &s.Bytes })
	level(room.Lines, shares, func(s *Size) *int { return &s.Lines })
	return shares
}

func level(room int, shares []Size, amount func(*Size) *int) {
	var needs []*int
	for i := range shares {
		needs = append(needs, amount(&shares[i]))
	}
	slices.SortStableFunc(needs, func(a, b *int) int { return *a - *b })
	for i, need := range needs {
		*need = min(*need, room/(len(needs)-i))
		room -= *need
	}
}

// Cut splits s so that head fits in room. It cuts after a line, or between
// characters if that would waste most of the room.
func Cut(s string, room Size) (head, rest string) {
	end := min(len(s), room.Bytes)
	for end < len(s) && end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	var whole, lines int
	for line := range strings.Lines(s[:end]) {
		if lines++; lines > room.Lines {
			return s[:whole], s[whole:]
		}
		if strings.HasSuffix(line, "\n") {
			whole += len(line)
		}
	}
	if end < len(s) && whole > end/2 {
		end = whole
	}
	return s[:end], s[end:]
}
