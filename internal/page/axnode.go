package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
)

type axValue struct {
	Value any `json:"value"`
}

func (v axValue) String() string {
	if s, ok := v.Value.(string); ok || v.Value == nil {
		return s
	}
	return fmt.Sprint(v.Value)
}

// axNode is a node of the accessibility tree, as DevTools gives it.
type axNode struct {
	ID          string       `json:"nodeId"`
	Children    []string     `json:"childIds"`
	DOMNode     int          `json:"backendDOMNodeId"`
	Ignored     bool         `json:"ignored"`
	Role        axValue      `json:"role"`
	Name        axName       `json:"name"`
	Value       axValue      `json:"value"`
	Description axValue      `json:"description"`
	Properties  []axProperty `json:"properties"`
}

type axName struct {
	axValue
	Sources []struct {
		Attribute string  `json:"attribute"`
		Value     axValue `json:"value"`
	} `json:"sources"`
}

// placeholder returns the hint that an empty field shows, whether or not it is the name.
func (n axName) placeholder() (hint string) {
	for _, source := range n.Sources {
		if strings.HasSuffix(source.Attribute, "placeholder") {
			hint = cmp.Or(hint, source.Value.String())
		}
	}
	return hint
}

type axProperty struct {
	Name  string  `json:"name"`
	Value axValue `json:"value"`
}

var (
	roleNames = map[string]string{
		"RootWebArea": snapshot.Page, "StaticText": snapshot.Text, "Iframe": snapshot.Frame, "IframePresentational": snapshot.Frame, "none": "",
	}
	states = []string{"checked", "pressed", "selected", "expanded", "disabled", "readonly", "required", "invalid", "modal", "busy", "editable"}
)

func (a *axNode) convert(document int) *snapshot.Node {
	n := &snapshot.Node{}
	if a.DOMNode != 0 {
		n.Ref = snapshot.Ref{Document: document, Node: a.DOMNode}
	}
	if a.Ignored {
		return n
	}
	n.Role, n.Name, n.Value, n.Description = a.Role.String(), a.Name.String(), a.Value.String(), a.Description.String()
	if n.Value == "" {
		n.Placeholder = a.Name.placeholder()
	}
	if role, renamed := roleNames[n.Role]; renamed {
		n.Role = role
	}
	for _, property := range a.Properties {
		switch name, value := property.Name, property.Value.String(); {
		case name == "url":
			n.URL = value
		case name == "level":
			n.Level, _ = strconv.Atoi(value)
		case name == "focused":
			n.Focused = value == "true"
		case name == "valuetext" && value != "":
			n.Value = value
		case name == "expanded" && value == "false":
			n.States = append(n.States, "collapsed")
		case name == "focusable" && n.Role == "generic" && !slices.ContainsFunc(a.Properties, func(p axProperty) bool { return p.Name == "editable" }):
			n.Clickable = true // it has a tabindex
		case name == "focusable" && n.Role == "generic":
			n.Role = "textbox" // contenteditable
		case !slices.Contains(states, name) || value == "false" || value == "0":
		case value == "mixed":
			n.States = append(n.States, name+"=mixed")
		default:
			n.States = append(n.States, name)
		}
	}
	return n
}
