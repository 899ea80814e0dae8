package form

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxOptions is how many an error names.
const maxOptions = 30

type option struct {
	Label    string `json:"label"`
	Value    string `json:"value"`
	Selected bool   `json:"selected"`
	Disabled bool   `json:"disabled"`
	// Branch says that it may have others inside it.
	Branch bool `json:"branch"`
}

// path is an option's label, after those of the branches that it is in.
type path []string

var separator = regexp.MustCompile(`\s+[/>›»→]\s+|\s*[›»→]\s*`)

func pathOf(wanted string) path { return separator.Split(wanted, -1) }
func (p path) label() string    { return p[len(p)-1] }
func (p path) String() string   { return strings.Join(p, " / ") }

// list is what a helper reads of a list or a drop-down that a page has made itself.
type list struct {
	// Options are those that show now.
	Options  options `json:"options"`
	Multiple bool    `json:"multiple"`
	Busy     bool    `json:"busy"`
	Open     bool    `json:"open"`
	// Tells says that its options say whether they are chosen.
	Tells bool `json:"tells"`
	// Text is in its input, and Chosen are the pieces of text that it shows as its value.
	Text   string   `json:"text"`
	Chosen []string `json:"chosen"`
}

// shows reports whether the control displays an option as its value.
func (l list) shows(label string) bool {
	return l.hasChosen(label) || sameWords(l.Text, label)
}

func (l list) hasChosen(label string) bool {
	return slices.ContainsFunc(append([]string{strings.Join(l.Chosen, " ")}, l.Chosen...), func(piece string) bool { return sameWords(piece, label) })
}

var foldCount = regexp.MustCompile(`^(?:(.+ )?\+\s*(\d+)\D*|(?:\pL+ )?(\d+) \pL\D*)$`)

// folded returns how many choices it has in all, if the last of them seem to be folded into a count such as "+ 2",
// "Apple +2" or "2 more"; else 0.
func (l list) folded() int {
	if len(l.Chosen) == 0 {
		return 0
	}
	shown := len(l.Chosen) - 1
	found := foldCount.FindStringSubmatch(l.Chosen[shown])
	if found == nil {
		return 0
	}
	hidden, _ := strconv.Atoi(found[2] + found[3])
	return shown + min(1, len(found[1])) + hidden
}

// showsAt is shows for an option that may be displayed with its branches.
func (l list) showsAt(p path) bool {
	whole := func(shown string) bool { return essence(shown) == essence(p.String()) }
	return l.shows(p.label()) || len(p) > 1 && (whole(l.Text) || slices.ContainsFunc(l.Chosen, whole))
}

// value returns all that it displays.
func (l list) value() string {
	return strings.Join(slices.DeleteFunc(slices.Compact(append(slices.Clone(l.Chosen), l.Text)), func(s string) bool { return s == "" }), ", ")
}

func sameWords(a, b string) bool {
	words := func(s string) string { return strings.Join(strings.Fields(text.AsRead(s)), " ") }
	return strings.EqualFold(words(a), words(b))
}

type options []option

// find returns the option with this label or value, or with this label in another case.
func (all options) find(wanted string) (option, bool) {
	for _, fits := range []func(option) bool{
		func(o option) bool { return o.Label == wanted },
		func(o option) bool { return o.Value == wanted && wanted != "" },
		func(o option) bool { return sameWords(o.Label, wanted) },
	} {
		if i := slices.IndexFunc(all, func(o option) bool { return !o.Disabled && fits(o) }); i >= 0 {
			return all[i], true
		}
	}
	return option{}, false
}

// findLoosely is find, or else the only option that has these whole words among others, as
// "Norway (NO) +47" has. One that quotes them offers to make something new.
func (all options) findLoosely(wanted string) (option, bool) {
	if o, ok := all.find(wanted); ok || strings.TrimSpace(wanted) == "" {
		return o, ok
	}
	words := regexp.MustCompile(`(?i)(^|[^\pL\pN"“'‘])` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(wanted), "")) + `($|[^\pL\pN])`)
	holders := slices.DeleteFunc(slices.Clone(all), func(o option) bool { return !words.MatchString(o.Label) })
	if len(holders) != 1 || holders[0].Disabled {
		return option{}, false
	}
	return holders[0], true
}

// at returns the option at the end of a path. Each comes after the branch that it is in.
func (all options) at(p path) (found option) {
	for _, label := range p {
		if i := slices.IndexFunc(all, func(o option) bool { return o.Label == label }); i >= 0 {
			found, all = all[i], all[i+1:]
		}
	}
	return found
}

func (all options) selected() (labels []string) {
	for _, o := range all {
		if o.Selected {
			labels = append(labels, o.Label)
		}
	}
	return labels
}

// String lists those that can be chosen.
func (all options) String() string {
	var labels []string
	for _, o := range all {
		if !o.Disabled {
			labels = append(labels, text.Quote(o.Label, 60))
		}
	}
	if more := len(labels) - maxOptions; more > 0 {
		return fmt.Sprintf("[%s] and %d more", strings.Join(labels[:maxOptions], ","), more)
	}
	return "[" + strings.Join(labels, ",") + "]"
}

// missing returns those of some labels that others lack.
func missing(labels, others []string) []string {
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return slices.Contains(others, label) })
}
