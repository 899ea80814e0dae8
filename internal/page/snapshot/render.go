package snapshot

import (
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// maxURL is enough to tell links apart; a click needs none of it.
const maxURL = 200

// maxOptions is enough for the months of a year.
const maxOptions = 14

// Style says how to write nodes.
type Style struct {
	// UID names a DOM node.
	UID func(*Node) string
	// URLs adds every link's address; otherwise only that of one with no name.
	URLs bool
	// Boxes has the places of the nodes that are to be shown with theirs.
	Boxes map[Ref]image.Rectangle
}

// Tree writes a line for each node, with one space of indent a level.
func (s Style) Tree(root *Node) string {
	var lines []string
	var write func(*Node, string)
	write = func(n *Node, indent string) {
		lines = append(lines, indent+s.Line(n))
		for _, child := range n.Children {
			if child.Role != Gap {
				write(child, indent+" ")
			}
		}
	}
	write(root, "")
	return strings.Join(lines, "\n")
}

// Line writes one node.
func (s Style) Line(n *Node) string {
	line := s.describe(n)
	if n.Focused && n.Role != Page {
		line += " focused"
	}
	if box, ok := s.Boxes[n.Ref]; ok {
		line += fmt.Sprintf(" box=%d,%d,%d,%d", box.Min.X, box.Min.Y, box.Dx(), box.Dy())
	}
	if n.Ref == (Ref{}) {
		return line
	}
	return "[" + s.UID(n) + "] " + line
}

func quote(s string) string { return text.Quote(s, math.MaxInt) }

func (s Style) describe(n *Node) string {
	var words []string
	if n.Role != Text {
		words = append(words, text.Line(n.ARIARole(), 40))
	}
	if name := strings.TrimSpace(n.Name); name != "" {
		words = append(words, quote(name))
	}
	if n.Hint != "" && n.Name == "" {
		words = append(words, "hint="+quote(n.Hint))
	}
	if kind, ok := inputTypes[n.Role]; ok {
		words = append(words, "type="+kind)
	}
	if n.Value != "" {
		words = append(words, "value="+quote(n.Value))
	}
	if n.Placeholder != "" && n.Placeholder != n.Name {
		words = append(words, "placeholder="+quote(n.Placeholder))
	}
	if n.Description != "" && n.Description != n.Name && n.Description != n.Placeholder {
		words = append(words, "description="+quote(n.Description))
	}
	if n.Role == "heading" && n.Level != 0 {
		words = append(words, "level="+strconv.Itoa(n.Level))
	}
	for _, state := range n.States {
		if state != "editable" && (state != "collapsed" || n.Options == nil) {
			words = append(words, state)
		}
	}
	if n.Clickable && !n.Operable() {
		words = append(words, "clickable")
	}
	if n.Options != nil {
		words = append(words, "options="+listOf(n.Options, maxOptions))
	}
	if n.URL != "" && (n.Role == Page || n.Role == "link" && (s.URLs || n.Name == "")) {
		words = append(words, secret.CutAddress(n.URL, maxURL))
	}
	return strings.Join(words, " ")
}

// listOf quotes some texts. Of more than so many, it quotes half that many and counts the rest.
func listOf(texts []string, most int) string {
	var quoted []string
	for _, t := range texts {
		if len(texts) > most && len(quoted) == most/2 {
			return fmt.Sprintf("%s and %d more", strings.Join(quoted, ","), len(texts)-len(quoted))
		}
		quoted = append(quoted, quote(t))
	}
	return strings.Join(quoted, ",")
}
