// Package snapshot turns an accessibility tree into compact text for a model.
//
// Every node is one line and all of a page's words are quoted, so no page can
// add a line of its own.
package snapshot

import (
	"fmt"
	"math"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxURL is enough to tell links apart; a click needs none of it.
const maxURL = 200

// Node is one node of the worker's tree, as JSON decodes it.
type Node map[string]any

func (n Node) text(key string) string {
	if n[key] == nil {
		return ""
	}
	return fmt.Sprint(n[key])
}

func (n Node) children() []Node {
	items, _ := n["children"].([]any)
	children := make([]Node, 0, len(items))
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

// Render writes the tree, one space of indent a level. uid names a node, given
// the worker's ID for it.
func Render(root Node, uid func(id string) string) string {
	r := renderer{uid: uid}
	r.node(root, 0)
	return strings.TrimSuffix(r.out.String(), "\n")
}

type renderer struct {
	out strings.Builder
	uid func(string) string
}

func (r *renderer) node(n Node, depth int) {
	if shown(n) {
		r.line(n, depth)
		depth++
	}
	children := n.children()
	if repeatsName(n, children) {
		return
	}
	for _, child := range children {
		r.node(child, depth)
	}
}

func shown(n Node) bool {
	switch n.text("role") {
	case "none", "LineBreak":
		return false
	case "StaticText":
		return strings.TrimSpace(n.text("name")) != ""
	}
	return true
}

// repeatsName reports whether the children are only the text of the node's name.
func repeatsName(n Node, children []Node) bool {
	var words []string
	for _, child := range children {
		if child.text("role") != "StaticText" {
			return false
		}
		words = append(words, strings.Fields(child.text("name"))...)
	}
	return strings.Join(words, "") == strings.Join(strings.Fields(n.text("name")), "")
}

var (
	roleNames = map[string]string{"RootWebArea": "page", "StaticText": ""}
	// Details are shown with their values, states by name.
	details = []string{"value", "valuetext", "description"}
	states  = []string{"checked", "pressed", "selected", "expanded", "disabled", "readonly", "required", "invalid", "focused", "modal", "busy"}
)

func (r *renderer) line(n Node, depth int) {
	var words []string
	if id := n.text("id"); id != "" {
		words = append(words, "["+r.uid(id)+"]")
	}
	role, renamed := roleNames[n.text("role")]
	if !renamed {
		role = text.Line(n.text("role"), 40)
	}
	if role != "" {
		words = append(words, role)
	}
	name := strings.TrimSpace(n.text("name"))
	if name != "" {
		words = append(words, text.Quote(name, math.MaxInt))
	}
	for _, key := range details {
		if value := n.text(key); value != "" && (value != name || role != "option" && key == "value") {
			words = append(words, key+"="+text.Quote(value, math.MaxInt))
		}
	}
	if role == "heading" && n["level"] != nil {
		words = append(words, "level="+n.text("level"))
	}
	for _, key := range states {
		if n[key] == "mixed" {
			words = append(words, key+"=mixed")
		} else if n[key] != nil {
			words = append(words, key)
		}
	}
	if n["expandable"] != nil && n["expanded"] == nil {
		words = append(words, "collapsed")
	}
	if url := n.text("url"); url != "" && role != "image" {
		words = append(words, text.Line(url, maxURL))
	}
	r.out.WriteString(strings.Repeat(" ", depth) + strings.Join(words, " ") + "\n")
}
