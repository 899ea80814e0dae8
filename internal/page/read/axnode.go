package read

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// axNode is what we use of a node of the accessibility tree. It is decoded in half the
// time of cdproto's type, which counts on a page of 200,000.
type axNode struct {
	ID          axID         `json:"nodeId"`
	Parent      axID         `json:"parentId"`
	Children    []axID       `json:"childIds"`
	DOMNode     int          `json:"backendDOMNodeId"`
	Ignored     bool         `json:"ignored"`
	Reasons     []axProperty `json:"ignoredReasons"`
	Role        axValue      `json:"role"`
	Name        axName       `json:"name"`
	Value       axValue      `json:"value"`
	Description axValue      `json:"description"`
	Properties  []axProperty `json:"properties"`
}

// axID is a number, which Chromium writes as a string.
type axID int32

func (id *axID) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 32)
	*id = axID(n)
	return err
}

type axValue struct {
	Value scalar `json:"value"`
}

func (v axValue) String() string { return string(v.Value) }

// scalar is a string, or the spelling of a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if kind := d.PeekKind(); kind == '{' || kind == '[' || kind == 'n' {
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	if err == nil {
		*s = scalar(token.String())
	}
	return err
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
	gauges = []string{"meter", "progressbar", "slider"}
	states = []string{"checked", "pressed", "selected", "expanded", "disabled", "readonly", "required", "invalid", "modal", "busy", "editable"}
)

// outOfReach reports whether it is ignored for being hidden or inert, and not just from screen readers.
func (a *axNode) outOfReach() bool {
	return slices.ContainsFunc(a.Reasons, func(reason axProperty) bool { return slices.Contains(unreachable, reason.Name) })
}

var unreachable = []string{"notRendered", "notVisible", "inertElement", "inertSubtree", "activeModalDialog"}

// withoutIcons drops the characters that only an icon font can draw.
func withoutIcons(name string) string {
	isIcon := func(r rune) bool { return r >= 0xe000 && unicode.Is(unicode.Co, r) }
	if !strings.ContainsFunc(name, isIcon) {
		return name
	}
	return strings.TrimSpace(strings.Join(strings.FieldsFunc(name, isIcon), ""))
}

func (a *axNode) convert(document int) *snapshot.Node {
	n := snapshot.New(snapshot.Ref{}, "", "")
	if a.DOMNode != 0 {
		n.Ref = snapshot.Ref{Document: document, Node: a.DOMNode}
	}
	if a.Ignored {
		return n
	}
	n.Role, n.Name = a.Role.String(), withoutIcons(text.AsRead(a.Name.String()))
	if role, renamed := roleNames[n.Role]; renamed {
		n.Role = role
	}
	d := snapshot.Details{Value: a.Value.String(), Description: a.Description.String()}
	if number, err := strconv.ParseFloat(d.Value, 64); err == nil && slices.Contains(gauges, n.Role) && float64(float32(number)) == number {
		d.Value = strconv.FormatFloat(number, 'f', -1, 32) // as Chromium keeps it
	}
	if d.Value == "" {
		d.Placeholder = a.Name.placeholder()
	}
	for _, property := range a.Properties {
		switch name, value := property.Name, property.Value.String(); {
		case name == "url":
			d.URL = value
		case name == "level":
			d.Level, _ = strconv.Atoi(value)
		case name == "focused":
			n.Focused = value == "true"
		case name == "valuetext" && value != "":
			d.Value = value
		case name == "expanded" && value == "false":
			d.States = append(d.States, "collapsed")
		case name == "focusable" && n.Role == "generic" && !slices.ContainsFunc(a.Properties, func(p axProperty) bool { return p.Name == "editable" }):
			n.Clickable = true // it has a tabindex
		case name == "focusable" && n.Role == "generic":
			n.Role = "textbox" // contenteditable
		case !slices.Contains(states, name) || value == "false" || value == "0":
		case value == "mixed":
			d.States = append(d.States, name+"=mixed")
		default:
			d.States = append(d.States, name)
		}
	}
	if d.Value+d.Description+d.Placeholder+d.URL != "" || d.Level != 0 || d.States != nil {
		*n.Edit() = d
	}
	return n
}
