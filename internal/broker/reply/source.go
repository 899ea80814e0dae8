package reply

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/source"
)

// These bound a path, a rule's declarations, and the lines that are offered for one place.
const maxPath, maxDeclarations, maxCandidates = 300, 300, 4

// Inspected is an element, and what is behind it.
type Inspected struct {
	UID string
	source.Outline
	Uses      []source.Use
	Listeners []source.Listener
	Rules     []source.Rule
	MoreRules int
}

func (i Inspected) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %.0fx%.0f at %.0f,%.0f\n%s", i.name(), i.Box[2], i.Box[3], i.Box[0], i.Box[1], i.source())
	if i.Listeners != nil {
		b.WriteString("\nListeners:")
	}
	for _, l := range i.Listeners {
		fmt.Fprintf(&b, "\n- %s: %s", text.Line(l.Event, 40), cmp.Or(placeWords(l.Place), "in a script with no address"))
	}
	if i.Rules != nil {
		b.WriteString("\nCSS in force:")
	}
	for _, r := range i.Rules {
		b.WriteString("\n- " + ruleWords(r))
	}
	if i.MoreRules > 0 {
		fmt.Fprintf(&b, "\nand %d weaker rule(s)", i.MoreRules)
	}
	return b.String()
}

func (i Inspected) name() string { return "[" + i.UID + "] " + text.Line(i.Words, maxTitle) }

func (i Inspected) source() string {
	if i.Uses == nil {
		return "Source: the page does not tell. A development build of React, Vue or Svelte does."
	}
	uses := make([]string, len(i.Uses))
	for n, use := range i.Uses {
		if uses[n] = placeWords(use.Place); use.Component != "" {
			uses[n] += " in " + text.Line(use.Component, 60)
		}
		if use.As != "" {
			uses[n] += " (inside <" + text.Line(use.As, 60) + ">)"
		}
	}
	return "Source: " + strings.Join(uses, ", used at ")
}

// placeWords is "" for a place that is unknown.
func placeWords(p source.Place) string {
	switch file := text.Line(p.File, maxPath); {
	case file == "":
		return ""
	case p.Served:
		return fmt.Sprintf("%s:%d (as served)", file, p.Lines[0])
	case p.Imports:
		return file + " or a file that it imports"
	case len(p.Lines) == 1:
		return fmt.Sprintf("%s:%d", file, p.Lines[0])
	case len(p.Lines) > 1 && len(p.Lines) <= maxCandidates:
		return fmt.Sprintf("%s (one of lines %s)", file, numbers(p.Lines))
	default:
		return file + " (line unknown)"
	}
}

func ruleWords(r source.Rule) string {
	words := "its style attribute"
	if r.Selector != "" {
		words = text.Line(r.Selector, maxTitle)
	} else if r.Inherited {
		words = "a style attribute"
	}
	if r.Media != "" {
		words = "@media " + text.Line(r.Media, maxTitle) + " " + words
	}
	words += " { " + text.Line(strings.Join(r.Declarations, "; "), maxDeclarations) + " }"
	if r.Selector != "" {
		words += " " + cmp.Or(placeWords(r.Place), "made by a script")
	}
	if r.Inherited {
		words += ", inherited"
	}
	return words
}

// Pointed is what the person has pointed at, and their note. It is an event too.
type Pointed struct {
	Tab      Handle
	Note     string
	Elements []Inspected
	// Gone names those that have left the page since.
	Gone []string
}

func (p Pointed) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "The person pointed at %d element(s) in %v.", len(p.Elements)+len(p.Gone), p.Tab)
	if p.Note != "" {
		b.WriteString(" They wrote: " + text.Quote(p.Note, maxCopied))
	}
	for _, e := range p.Elements {
		if b.WriteString("\n" + e.name()); e.Uses != nil {
			b.WriteString(" " + e.source())
		}
	}
	for _, gone := range p.Gone {
		b.WriteString("\n" + text.Line(gone, maxTitle) + ", which has since left the page")
	}
	return b.String()
}
