// Package action is the table of everything a model can ask the browser to do.
//
// Help, the direct tools, argument checking and the reference page all derive
// from it. It does no I/O, so listing tools starts nothing.
package action

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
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

// Action is what a model is told of one action, and what its arguments are checked against.
type Action struct {
	Name    string
	Summary string
	Class   Class
	// NeedsWorker says that it is done by chrome-devtools-mcp, and so needs Node or Bun.
	NeedsWorker bool
	Params      []Param
	// Example is a valid set of arguments, as JSON.
	Example string
	// Short is its command's name, if that is not its own. Operands are the parameters that the command takes without
	// their flags, if those are not the required ones.
	Short    string
	Operands []string

	// rule checks what no single parameter can. It returns what is wrong, or "".
	rule func(Args) string
	// ignores names an argument that other tools take, and that would change nothing here.
	ignores string
	// arguments is the type that its [Spec] has, which a test compares with Params.
	arguments reflect.Type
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
	ElementRef      // a uid, such as e12, or a target: Args with the targetFields
	Script          // JavaScript for the page
	URL             // an address to load
	InputFile       // a path to read
	OutputFile      // a path to write
	OutputDir       // a directory to write in
	JSONText        // an object, written as a string
	Secret          // a secret's name
	JSONValue       // any value, written as a string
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
	// Switches says that each value of its Enum is a flag of the command, and can be its only operand.
	Switches bool
	// Pairs says that an object with an element and its value may be written as a list of the two.
	Pairs bool
	// StandsFor names the element parameter that this target may replace. Checked
	// arguments have it under that name.
	StandsFor string
	// Replaces is StandsFor for a parameter that keeps its own name.
	Replaces string
}

// Find returns the named action, or an error that suggests the nearest.
func Find(name string) (*Action, error) {
	table := All()
	var names []string
	for _, a := range table {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	err := fault.New(fault.UnknownAction, "there is no action %s", text.Quote(name, 80))
	if i := slices.Index(names, cmp.Or(synonyms[name], text.Nearest(name, names))); i >= 0 {
		return nil, err.Advise("Did you mean %s? Example: %s", table[i].Name, table[i].Example)
	}
	return nil, err.Advise("The actions are %s.", strings.Join(names, ", "))
}

// synonyms are what other browser tools call our actions.
var synonyms = map[string]string{
	"goto": "navigate_page", "open": "navigate_page", "back": "navigate_page", "reload": "navigate_page",
	"select_option": "fill", "select": "fill", "check": "fill", "uncheck": "fill", "tabs": "list_pages",
	"file_upload": "upload_file", "get_text": "read_page",
}

// Command returns its name on the command line.
func (a *Action) Command() string { return cmp.Or(a.Short, a.Name) }

// Takes reports whether the action has the named parameter.
func (a *Action) Takes(name string) bool {
	return slices.ContainsFunc(a.Params, func(p Param) bool { return p.Name == name })
}

// Saves reports whether it takes a path to write to.
func (a *Action) Saves() bool {
	return slices.ContainsFunc(a.Params, func(p Param) bool { return p.Kind == OutputFile || p.Kind == OutputDir })
}

// Args are checked arguments, on their way to [Spec.Decode]. Their values are string, bool, float64, []any and Args.
type Args map[string]any

// String returns the named string, or "".
func (a Args) String(name string) string {
	s, _ := a[name].(string)
	return s
}

// Bool returns the named boolean, or false.
func (a Args) Bool(name string) bool { return a[name] == true }

// Has reports whether the argument was given.
func (a Args) Has(name string) bool { return a[name] != nil }

// Rewrite returns a copy of args in which each string is what f makes of it. It stops at f's first error.
func (a *Action) Rewrite(args Args, f func(Kind, string) (string, error)) (Args, error) {
	var err error
	rewritten := a.object().mapped(args, false, func(p Param, value any) any {
		if s, ok := value.(string); ok && err == nil {
			value, err = f(p.Kind, s)
		}
		return value
	})
	return rewritten.(Args), err
}

// Map returns a copy of args in which each value that is no list or object, and each element, is what f makes of it.
// An element goes under the name of its target, if it has one.
func (a *Action) Map(args Args, f func(Param, any) any) Args {
	return a.object().mapped(args, true, f).(Args)
}

func (p Param) mapped(value any, asTargets bool, f func(Param, any) any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			named := *p.Item
			named.Name = p.Name
			items[i] = named.mapped(item, asTargets, f)
		}
		return items
	case Args:
		if p.Kind == ElementRef {
			break
		}
		fields := Args{}
		for _, field := range p.Fields {
			name := field.Name
			if i := slices.IndexFunc(p.Fields, func(other Param) bool { return other.StandsFor == name }); asTargets && i >= 0 {
				name = p.Fields[i].Name
			}
			if value.Has(field.Name) {
				fields[name] = field.mapped(value[field.Name], asTargets, f)
			}
		}
		return fields
	}
	return f(p, value)
}

// Holds reports whether any of args is of a kind.
func (a *Action) Holds(args Args, wanted Kind) (holds bool) {
	_, _ = a.Rewrite(args, func(kind Kind, s string) (string, error) {
		holds = holds || kind == wanted
		return s, nil
	})
	return holds
}

// UsesFiles reports whether any of args is a path, or a file's address.
func (a *Action) UsesFiles(args Args) (uses bool) {
	_, _ = a.Rewrite(args, func(kind Kind, s string) (string, error) {
		uses = uses || kind == InputFile || kind == OutputFile || kind == OutputDir || kind == URL && fileURL.MatchString(s)
		return s, nil
	})
	return uses
}

var fileURL = regexp.MustCompile(`^(?i)\s*(view-source:)?file:`)

func (a *Action) object() Param { return Param{Type: Object, Fields: a.Params} }
