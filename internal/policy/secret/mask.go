package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf16"
)

const (
	// ellipsis marks where we have cut a text short, perhaps in the middle of a value.
	ellipsis = "…"
	// minPart is the fewest characters that are hidden beside such a cut.
	minPart = 4
	// minEncoded is the shortest base64 that will not turn up by chance.
	minEncoded = 6
)

// Mask hides known values in text, as they are or as addresses, forms, JSON, HTML, Markdown and
// base64 write them. It is safe for concurrent use, and a nil one hides nothing.
type Mask struct {
	mu     sync.RWMutex
	values []value
	// opens has the bytes with which a match can start.
	opens [256]bool
}

// value has the ways of writing each of its characters.
type value struct {
	// source is what was added, of which text may be an encoding.
	name, text, source string
	spellings          [][]string
	opens              *[256]bool
}

// Add hides a value from now on, behind its name.
func (m *Mask) Add(name, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	source := text
	for _, text := range append(encoded(text), text) {
		if slices.ContainsFunc(m.values, func(v value) bool { return v.text == text }) || text == "" {
			continue
		}
		v := value{name: name, text: text, source: source, opens: new([256]bool)}
		for _, r := range text {
			v.spellings = append(v.spellings, spellingsOf(r))
		}
		for _, spelling := range v.spellings[0] {
			if spelling != "" {
				m.opens[spelling[0]], v.opens[spelling[0]] = true, true
			}
		}
		m.values = append(m.values, v)
	}
	slices.SortStableFunc(m.values, func(a, b value) int { return cmp.Compare(len(b.text), len(a.text)) })
}

func (m *Mask) remove(name, source string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = slices.DeleteFunc(m.values, func(v value) bool { return v.name == name && v.source == source })
}

// find returns the name and the place of a value that a text has just as it was added, or "".
func (m *Mask) find(text string) (name string, start, end int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, v := range m.values {
		if start = strings.Index(text, v.source); start >= 0 {
			return v.name, start, start + len(v.source)
		}
	}
	return "", 0, 0
}

// encoded returns the base64 that a text gives whatever comes before and after it, at each of its three alignments.
func encoded(text string) (forms []string) {
	for before := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			whole := encoding.EncodeToString(append(make([]byte, before), text...))
			if from, to := (before*8+5)/6, (before+len(text))*8/6; to-from >= minEncoded {
				forms = append(forms, whole[from:to])
			}
		}
	}
	return forms
}

// asciiSpellings spares most passwords the work, which takes milliseconds.
var asciiSpellings [unicode.MaxASCII]atomic.Pointer[[]string]

func spellingsOf(r rune) []string {
	if r >= unicode.MaxASCII {
		return spellings(r)
	}
	if asciiSpellings[r].Load() == nil {
		asciiSpellings[r].Store(new(spellings(r)))
	}
	return *asciiSpellings[r].Load()
}

func spellings(r rune) []string {
	c := string(r)
	if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return slices.Compact([]string{strings.ToLower(c), strings.ToUpper(c)}) // a style can change its case
	}
	var percent, escape string
	for _, b := range []byte(c) {
		percent += fmt.Sprintf("%%%02x", b)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		escape += fmt.Sprintf(`\u%04x`, unit)
	}
	all := []string{
		c, `\` + c, percent, strings.ToUpper(percent), escape, strings.ReplaceAll(strings.ToUpper(escape), "U", "u"), html.EscapeString(c),
		fmt.Sprintf("&#%d;", r), fmt.Sprintf("&#%03d;", r), fmt.Sprintf("&#x%x;", r), fmt.Sprintf("&#x%X;", r),
	}
	all = append(all, map[rune][]string{' ': {"+"}, '"': {"&quot;"}, '\'': {"&apos;"}, '\t': {`\t`}, '\n': {`\n`, "\r\n", `\r\n`, "%0D%0A"}}[r]...)
	all = append(all, strings.ToLower(c), strings.ToUpper(c))
	if r <= unicode.MaxLatin1 { // as an old form sends it
		all = append(all, fmt.Sprintf("%%%02X", r))
	}
	if unicode.IsSpace(r) { // which a line of ours collapses
		all = append(all, " ", "")
	}
	for _, once := range all { // as in JSON that is quoted, or that is in an address or an attribute
		all = append(all, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(once), url.QueryEscape(once), html.EscapeString(once), strings.ReplaceAll(once, `"`, "&quot;"))
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// Empty reports whether there is nothing to hide.
func (m *Mask) Empty() bool { return !m.has(func(value) bool { return true }) }

func (m *Mask) has(such func(value) bool) bool {
	if m == nil {
		return false
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.ContainsFunc(m.values, such)
}

// Hide returns a text with [secret:NAME] in the place of each value.
func (m *Mask) Hide(text string) string {
	return m.hide(text, func(string, int, int) bool { return false })
}

// hide leaves a value where spare says so, unless it is there in base64.
func (m *Mask) hide(text string, spare func(text string, start, end int) bool) string {
	if m.Empty() {
		return text
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var hidden strings.Builder
	var copied int
	for i := 0; i < len(text); i++ {
		afterCut := strings.HasSuffix(text[:i], ellipsis)
		if !m.opens[text[i]] && !afterCut {
			continue
		}
		for _, v := range m.values {
			if !v.opens[text[i]] && !afterCut {
				continue
			}
			if n := v.match(text[i:], afterCut); n > 0 && (v.text != v.source || !spare(text, i, i+n)) {
				hidden.WriteString(text[copied:i] + "[secret:" + v.name + "]")
				copied, i = i+n, i+n-1
				break
			}
		}
	}
	return hidden.String() + text[copied:]
}

// match returns how much of the start of a text is the value, or a part of it that a cut has left.
func (v value) match(text string, afterCut bool) int {
	n := matchFrom(text, v.spellings)
	for from := 1; n == 0 && afterCut && from+minPart <= len(v.spellings); from++ {
		n = matchFrom(text, v.spellings[from:])
	}
	return n
}

func matchFrom(text string, characters [][]string) (longest int) {
	ends, next := append(make([]int, 0, 4), 0), make([]int, 0, 4)
	for count, spellings := range characters {
		for _, end := range ends {
			for _, spelling := range spellings {
				if strings.HasPrefix(text[end:], spelling) && !slices.Contains(next, end+len(spelling)) {
					next = append(next, end+len(spelling))
				} else if n, cut := cutWithin(text[end:], spelling); cut && count >= minPart {
					longest = max(longest, end+n)
				}
			}
		}
		if ends, next = next, ends[:0]; len(ends) == 0 {
			return longest
		}
	}
	return max(longest, slices.Max(ends))
}

// cutWithin reports whether a text starts with some of a spelling and then a cut, and how much that is.
func cutWithin(text, spelling string) (n int, cut bool) {
	head, _, cut := strings.Cut(text[:min(len(text), len(spelling)+len(ellipsis))], ellipsis)
	return len(head), cut && strings.HasPrefix(spelling, head)
}
