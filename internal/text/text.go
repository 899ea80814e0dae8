// Package text prepares untrusted strings for replies, terminals and logs.
//
// What it returns never starts a new line or carries a control character, so a
// page cannot pass its words off as ours.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Quote returns s in double quotes, cut to about limit bytes.
func Quote(s string, limit int) string {
	return strconv.QuoteToGraphic(Cut(s, limit))
}

// Line returns s on one line, cut to about limit bytes.
func Line(s string, limit int) string {
	visible := func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}
	return Cut(strings.Join(strings.Fields(strings.Map(visible, s)), " "), limit)
}

// Cut shortens s to at most limit bytes, between characters, and marks the cut.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}

// Nearest returns the candidate that word was most likely meant to be, or "" if
// none is near.
func Nearest(word string, candidates []string) string {
	word = fold(Cut(word, 64))
	var best string
	bestScore := 0.3 // two letters swapped in three still pass
	for _, candidate := range candidates {
		c := fold(candidate)
		score := 1 - float64(levenshtein.ComputeDistance(word, c))/float64(max(len(word), len(c), 1))
		// "screenshot" means take_screenshot, though screencast_stop is spelt as closely.
		if len(word) >= 3 && (strings.Contains(c, word) || strings.Contains(word, c)) {
			score += 0.4
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(s string) string { return separators.Replace(strings.ToLower(s)) }
