package reply

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

// Messages are lines of a tab's console.
type Messages struct {
	List []capture.Message
	Page Page
	// Dropped counts the older ones that are no longer kept.
	Dropped int
	Stacks  bool
	// OfServiceWorker says that a service worker's were asked for.
	OfServiceWorker bool
}

func (m Messages) String() string { return m.listing().String() }

func (m Messages) listing() listing {
	l := newListing(m.Page, len(m.List), m.Dropped, "<no console messages found>")
	if m.OfServiceWorker {
		l.heading = append(l.heading, "[Service workers serve every session, so their messages are not captured.]")
	}
	for rest := m.List; len(rest) > 0; {
		first, repeats := rest[0], 1
		for repeats < len(rest) && first.Issue == nil && rest[repeats].Type == first.Type && messageText(rest[repeats]) == messageText(first) {
			repeats++
		}
		line := fmt.Sprintf("msgid=%d [%s] %s", first.ID, first.Type, messageText(first))
		if first.Issue != nil {
			line += fmt.Sprintf(" (count: %d)", first.Issue.Count)
		} else {
			line += fmt.Sprintf(" (%d args)", first.ArgumentCount)
		}
		if repeats > 1 {
			line += fmt.Sprintf(" [%d times]", repeats)
		}
		if m.Stacks {
			line += strings.ReplaceAll(stackLines(first.Stack, first.Causes), "\n", "\n  ")
		}
		l.add(line, repeats)
		rest = rest[repeats:]
	}
	return l
}

func messageText(m capture.Message) string {
	switch {
	case m.Lost > 0:
		return fmt.Sprintf("A message of %d MB was dropped, being too large to read.", m.Lost/1e6)
	case m.Issue != nil:
		return issueTitle(m.Issue)
	}
	return m.Text
}

// stackLines starts each call on a new line.
func stackLines(stack capture.Stack, causes []capture.Value) string {
	var lines strings.Builder
	for _, f := range stack {
		if f.After != "" {
			fmt.Fprintf(&lines, "\n--- %s ---", f.After)
		}
		fmt.Fprintf(&lines, "\nat %s (%s:%d:%d)", cmp.Or(f.Function, "<anonymous>"), cmp.Or(f.URL, "<script>"), f.Line, f.Column)
	}
	for _, cause := range causes {
		lines.WriteString("\nCaused by: " + cause.Text + stackLines(cause.Stack, nil))
	}
	return lines.String()
}

// Message is one line of the console in full.
type Message struct {
	capture.Message
	// UIDs has the uid of each of an issue's cases, or "".
	UIDs []string
}

func (m Message) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "ID: %d\nMessage: %s> %s", m.ID, m.Type, messageText(m.Message))
	if m.Arguments != nil {
		b.WriteString("\n### Arguments")
	}
	for i, argument := range m.Arguments {
		fmt.Fprintf(&b, "\nArg #%d: %s%s", i, argument.Text, stackLines(argument.Stack, argument.Causes))
	}
	if more := m.ArgumentCount - len(m.Arguments); more > 0 {
		fmt.Fprintf(&b, "\nand %d more", more)
	}
	if stack := stackLines(m.Stack, m.Causes); stack != "" {
		b.WriteString("\n### Stack trace" + stack)
	}
	if m.Issue == nil {
		return b.String()
	}
	if advice, ok := issueAdvice[m.Issue.Code]; ok {
		b.WriteString("\n" + advice)
	}
	b.WriteString("\n### Affected resources")
	for i, c := range m.Issue.Cases {
		b.WriteString("\n")
		if i < len(m.UIDs) && m.UIDs[i] != "" {
			fmt.Fprintf(&b, "uid=%s ", m.UIDs[i])
		}
		if c.Request != 0 {
			fmt.Fprintf(&b, "reqid=%d ", c.Request)
		}
		b.WriteString("data=" + c.Details)
	}
	if more := m.Issue.Count - len(m.Issue.Cases); more > 0 {
		fmt.Fprintf(&b, "\nand %d more", more)
	}
	return b.String()
}
