package action

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// Help describes the help tool. It is not in the table.
var Help = &Action{
	Name:    "help",
	Summary: "List the browser actions, or give one's arguments.",
	Params:  []Param{str("action", "")},
	Example: `{"action":"emulate"}`,
}

// Schema is the part of JSON Schema that every MCP client understands.
type Schema struct {
	Type        Type               `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	MinItems    int                `json:"minItems,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
}

// Schema describes the action's arguments.
func (a *Action) Schema() *Schema { return a.object().schema() }

func (p Param) schema() *Schema {
	s := &Schema{Type: p.Type, Description: p.Doc, Enum: p.Enum}
	if p.Range != nil {
		if p.Range[0] != -unbounded {
			s.Minimum = &p.Range[0]
		}
		if p.Range[1] != unbounded {
			s.Maximum = &p.Range[1]
		}
	}
	if p.Item != nil {
		s.Items = p.Item.schema()
	}
	if p.NonEmpty {
		s.MinItems = 1
	}
	if p.Type == Object {
		s.Properties = map[string]*Schema{}
	}
	for _, field := range p.Fields {
		s.Properties[field.Name] = field.schema()
		if field.Required && len(p.namesFor(field)) == 1 { // "one of these" is beyond some clients
			s.Required = append(s.Required, field.Name)
		}
	}
	return s
}

// Help gives the action's summary, schema and an example.
func (a *Action) Help() string {
	schema, _ := json.Marshal(a.Schema()) // plain data
	return fmt.Sprintf("%s: %s\nArguments: %s\nExample: %s", a.Name, a.Summary, schema, a.Example)
}

// Misuse is the error for arguments that are wrong. The problem says how to put them right.
func (a *Action) Misuse(problem any) *fault.Error {
	return fault.New(fault.InvalidArguments, "%s: %v", a.Name, problem).Advise("Example: %s", a.Example)
}

// Index lists every action, a line each, with its required arguments.
func Index() string {
	table := All()
	lines := make([]string, len(table))
	for i, a := range table {
		var required []string
		for _, p := range a.Params {
			if p.Required {
				required = append(required, p.Name)
			}
		}
		lines[i] = fmt.Sprintf("%s{%s}: %s", a.Name, strings.Join(required, ","), a.Summary)
	}
	return strings.Join(lines, "\n")
}

// Explain answers a call of [Help].
func Explain(arguments any) (string, error) {
	args, err := Help.Check(arguments)
	if err != nil {
		return "", err
	}
	if args.String("action") == "" {
		return Index(), nil
	}
	a, err := Find(args.String("action"))
	if err != nil {
		return "", err
	}
	return a.Help(), nil
}
