// Package text prepares untrusted strings for replies, terminals and logs.
//
// What it returns carries no control character and, except from [Lines], starts
// no new line, so a page cannot pass its words off as ours.
package text

import (
	"golang.org/x/text/unicode/norm"

	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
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

// Lines returns s with no control characters but newlines and tabs. It can start a
// line, so a reply must mark where it begins and ends.
func Lines(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) || r == '\u200c' || r == '\u200d' { // joiners are part of some scripts
			return r
		}
		return -1
	}, s)
}

// JSON returns compact JSON with its invisible characters escaped.
func JSON(compact string) string {
	var b strings.Builder
	for _, r := range compact {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Marshal is JSON for one of our own values. Unlike json.Marshal, it leaves <, > and & as they are.
func Marshal(value any) string {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data
	return JSON(strings.TrimSuffix(data.String(), "\n"))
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
// none is near: a guess would send its reader the wrong way.
func Nearest(word string, candidates []string) string {
	var best string
	var bestScore float64
	for _, candidate := range candidates {
		if scrambled(word, candidate) {
			return candidate
		} else if score := Likeness(word, candidate); score > bestScore && score >= near {
			best, bestScore = candidate, score
		}
	}
	return best
}

// near is the likeness of words that differ in a third of their letters.
const near = 0.65

// scrambled reports whether two words have the same letters.
func scrambled(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(fold(a)))), slices.Sorted(slices.Values([]rune(fold(b)))))
}

// Likeness is 0 for words with nothing in common, and 1 or more for the same.
func Likeness(a, b string) float64 {
	a, b = fold(Cut(a, 64)), fold(Cut(b, 64))
	score := 1 - float64(levenshtein.ComputeDistance(a, b))/float64(max(len(a), len(b), 1))
	// "screenshot" means take_screenshot, though screencast_stop is spelt as closely.
	if min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a)) {
		score += 0.4
	}
	return score
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(s string) string { return separators.Replace(strings.ToLower(s)) }

// AsRead returns s as a person reads it: with its accents composed, and without the soft hyphens, spaces of no
// width and marks of direction that nobody sees.
func AsRead(s string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= softHyphen && (r == softHyphen || r == '\u200b' || r == '\u2060' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s))
}

const softHyphen = '\u00ad'

// IsWordy reports whether a character is a letter or a digit.
func IsWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
