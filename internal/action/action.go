// Package action is the table of everything a model can ask the browser to do.
//
// Help, the direct tools, argument checking and the reference page all derive
// from it. It does no I/O, so listing tools starts nothing.
package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Class says what an action can do to the world.
type Class int

const (
	// Reads changes nothing in the page, though it may save its result in a file.
	Reads Class = iota
	// Adjusts changes only how the session sees or records its tabs.
	Adjusts
	// Writes acts on the page as its user would.
	Writes
)

// Action is one row of the table.
type Action struct {
	Name    string
	Summary string
	Class   Class
	Params  []Param
	// Example is a valid set of arguments, as JSON.
	Example string

	// rule checks what no single parameter can. It returns what is wrong, or "".
	rule func(Args) string
}

// Type is a JSON Schema type.
type Type string

// The types that parameters have.
const (
	String  Type = "string"
	Boolean Type = "boolean"
	Number  Type = "number"
	Integer Type = "integer"
	Array   Type = "array"
	Object  Type = "object"
)

// Kind says what a string stands for.
type Kind int

// The kinds of string.
const (
	Text       Kind = iota
	Page            // a tab's handle, such as t1
	Element         // a uid, such as e12, or a target: Args with role, name and nth
	URL             // an address to load
	InputFile       // a path to read
	OutputFile      // a path to write
	OutputDir       // a directory to write in
	JSONText        // an object, written as a string
)

// Param is an argument, a list's item or an object's field.
type Param struct {
	Name     string
	Doc      string
	Type     Type
	Kind     Kind
	Required bool
	Enum     []string
	// Range bounds a number, inclusively.
	Range *[2]float64
	// Item describes the items of an array, of which NonEmpty demands one.
	Item     *Param
	NonEmpty bool
	// Fields describes an object.
	Fields []Param
	// StandsFor names the element parameter that this target may replace. Checked
	// arguments have it under that name.
	StandsFor string
}

// All returns the table, in the order that help lists it.
func All() []*Action { return table }

// Find returns the named action, or an error that suggests the nearest.
func Find(name string) (*Action, error) {
	if a := lookup(name); a != nil {
		return a, nil
	}
	names := make([]string, len(table))
	for i, a := range table {
		names[i] = a.Name
	}
	err := fault.New(fault.UnknownAction, "there is no action %s", text.Quote(name, 80))
	if nearest := lookup(cmp.Or(synonyms[name], text.Nearest(name, names))); nearest != nil {
		return nil, err.Advise("Did you mean %s? The help tool lists them all.\n%s", nearest.Name, nearest.Help())
	}
	return nil, err.Advise("The actions are %s.", strings.Join(names, ", "))
}

// synonyms are what other browser tools call our actions.
var synonyms = map[string]string{
	"goto": "navigate_page", "open": "navigate_page", "back": "navigate_page", "reload": "navigate_page",
	"select_option": "fill", "check": "fill", "tabs": "list_pages",
}

func lookup(name string) *Action {
	if i := slices.IndexFunc(table, func(a *Action) bool { return a.Name == name }); i >= 0 {
		return table[i]
	}
	return nil
}

// Takes reports whether the action has the named parameter.
func (a *Action) Takes(name string) bool {
	return slices.ContainsFunc(a.Params, func(p Param) bool { return p.Name == name })
}

// Args are checked arguments. Their values are string, bool, float64, []any and Args.
type Args map[string]any

// String returns the named string, or "".
func (a Args) String(name string) string {
	s, _ := a[name].(string)
	return s
}

// Strings returns the named list of strings.
func (a Args) Strings(name string) (list []string) {
	items, _ := a[name].([]any)
	for _, item := range items {
		s, _ := item.(string)
		list = append(list, s)
	}
	return list
}

// Bool returns the named boolean, or false.
func (a Args) Bool(name string) bool { return a[name] == true }

// Int returns the named number, or 0.
func (a Args) Int(name string) int {
	n, _ := a[name].(float64)
	return int(n)
}

// Has reports whether the argument was given.
func (a Args) Has(name string) bool { return a[name] != nil }

// Rewrite replaces, in place, each string in args with what f makes of it.
func (a *Action) Rewrite(args Args, f func(Kind, string) (string, error)) error {
	_, err := a.object().rewrite(args, f)
	return err
}

// UsesFiles reports whether any of args is a path.
func (a *Action) UsesFiles(args Args) (uses bool) {
	_ = a.Rewrite(args, func(kind Kind, s string) (string, error) {
		uses = uses || kind == InputFile || kind == OutputFile || kind == OutputDir
		return s, nil
	})
	return uses
}

func (a *Action) object() Param { return Param{Type: Object, Fields: a.Params} }

func (p Param) rewrite(value any, f func(Kind, string) (string, error)) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return f(p.Kind, value)
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = p.Item.rewrite(value[i], f)
		}
	case Args:
		for _, field := range p.Fields {
			if value.Has(field.Name) && err == nil {
				value[field.Name], err = field.rewrite(value[field.Name], f)
			}
		}
	}
	return value, err
}
