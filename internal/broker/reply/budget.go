package reply

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// size is an amount of text.
type size struct{ bytes, lines int }

// sizeOf measures s, with the newline that would follow it.
func sizeOf(s string) size { return size{len(s) + 1, strings.Count(s, "\n") + 1} }

// less returns what is left of s after other.
func (s size) less(other size) size {
	return size{max(0, s.bytes-other.bytes), max(0, s.lines-other.lines)}
}

// share divides room among parts. Those that need less than an equal share get
// all they need, and the others split the rest.
func share(room size, parts []size) []size {
	shares := slices.Clone(parts)
	level(room.bytes, shares, func(s *size) *int { return &s.bytes })
	level(room.lines, shares, func(s *size) *int { return &s.lines })
	return shares
}

func level(room int, shares []size, amount func(*size) *int) {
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

// split splits s so that head fits in room. It cuts after a line, or between
// characters if that would waste most of the room.
func split(s string, room size) (head, rest string) {
	end := min(len(s), room.bytes)
	for end < len(s) && end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	var whole, lines int
	for line := range strings.Lines(s[:end]) {
		if lines++; lines > room.lines {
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
