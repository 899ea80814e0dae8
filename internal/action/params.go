package action

import (
	"math"
	"path"
	"slices"
)

// These build the table's parameters.

func str(name, doc string) Param  { return Param{Name: name, Doc: doc, Type: String} }
func flag(name, doc string) Param { return Param{Name: name, Doc: doc, Type: Boolean} }

func of(kind Kind, name, doc string) Param {
	return Param{Name: name, Doc: doc, Type: String, Kind: kind}
}

func enum(name, doc string, options ...string) Param {
	return Param{Name: name, Doc: doc, Type: String, Enum: options}
}

func number(name, doc string, least, most float64) Param {
	return Param{Name: name, Doc: doc, Type: Number, Range: &[2]float64{least, most}}
}

// unbounded stands for "no upper limit", and is left out of schemas.
const unbounded = math.MaxInt32

func integer(name, doc string, least, most float64) Param {
	return Param{Name: name, Doc: doc, Type: Integer, Range: &[2]float64{least, most}}
}

func list(name, doc string, item Param) Param {
	return Param{Name: name, Doc: doc, Type: Array, Item: &item}
}

func (p Param) required() Param {
	p.Required = true
	return p
}

func (p Param) nonEmpty() Param {
	p.Required, p.NonEmpty = true, true
	return p
}

// or returns an element parameter, and the target that may stand for it.
func (p Param) or(name string) []Param {
	return []Param{p, {Name: name, Doc: "In place of " + p.Name, Type: Object, Fields: targetFields, StandsFor: p.Name}}
}

// and appends parameters to a list.
func and(params []Param, more ...Param) []Param { return slices.Concat(params, more) }

// replacing lets the parameter be given in place of a required one.
func (p Param) replacing(name string) Param {
	p.Replaces = name
	return p
}

func (p Param) asSwitches() Param {
	p.Switches = true
	return p
}

func (p Param) optional() Param {
	p.Required = false
	return p
}

func point(name, doc string, least float64) Param {
	return Param{Name: name, Doc: doc, Type: Object, Fields: []Param{
		number("x", "", least, unbounded).required(), number("y", "", least, unbounded).required(),
	}}
}

var targetFields = []Param{
	str("role", "Such as button, link or textbox"),
	str("name", "The whole name, or a part in any case"),
	flag("exact", "Only the whole name, in its case"),
	str("selector", "CSS"),
	str("testId", "Its data-testid"),
	{Name: "within", Doc: "A target or {uid} to look inside; a row is named by its text", Type: Object, Kind: ElementRef},
	integer("nth", "Which of several matches, from 0", 0, unbounded),
}

// savesAs is the rule for an action whose file must have this extension.
func savesAs(extension string) func(Args) string {
	return func(a Args) string {
		if a.Has("filePath") && path.Ext(a.String("filePath")) != extension {
			return "filePath must end in " + extension
		}
		return ""
	}
}

var (
	page         = of(Page, "page", "Tab, such as t1; default: the selected one")
	uid          = of(ElementRef, "uid", "Element from a snapshot, such as e12")
	element      = uid.required().or("target")
	root         = of(ElementRef, "root", "Only this element and what is in it: a uid, a target or a CSS selector")
	cursor       = str("cursor", "From a reply that was cut: returns the next part")
	overwrite    = flag("overwrite", "Replace a file that you did not write; a copy of it is kept")
	withSnapshot = flag("includeSnapshot", "Also return a snapshot")
	timeout      = integer("timeout", "Milliseconds to wait", 0, unbounded)
	pageSize     = integer("pageSize", "Entries per page of results", 1, unbounded)
	pageIdx      = integer("pageIdx", "Page of results, from 0", 0, unbounded)
	mouseButton  = enum("button", "Default: left", "left", "right", "middle")
	traceFile    = of(OutputFile, "filePath", "Save the raw trace here (.json or .json.gz)")
)
