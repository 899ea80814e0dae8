package action

import "slices"

var Click = define[ClickArgs](inputFamily, Action{
	Name: "click", Class: Writes,
	Summary: "Click an element.",
	Params:  and(element, flag("dblClick", "Click twice"), withSnapshot, page),
	Example: `{"uid":"e12"}`,
})

type ClickArgs struct {
	Element                   Element `json:"uid"`
	DblClick, IncludeSnapshot bool
}

var ClickAt = define[ClickAtArgs](inputFamily, Action{
	Name: "click_at", Class: Writes,
	Summary: "Click at a point, for canvases and maps.",
	Params: []Param{
		number("x", "CSS pixels from the viewport's left", 0, unbounded).required(),
		number("y", "CSS pixels from its top", 0, unbounded).required(),
		flag("dblClick", "Click twice"), withSnapshot, page,
	},
	Example: `{"x":320,"y":240}`,
})

type ClickAtArgs struct {
	X, Y                      float64
	DblClick, IncludeSnapshot bool
}

var Scroll = define[ScrollArgs](inputFamily, Action{
	Name: "scroll", Class: Adjusts,
	Summary: "Scroll the page or the pane that holds an element; with no direction, bring the element into view.",
	Params: and(uid.or("target"),
		enum("direction", "Default: down, if no element is given", "down", "up", "left", "right", "top", "bottom"),
		integer("amount", "CSS pixels; default: most of a screen", 1, unbounded),
		withSnapshot, page,
	),
	Example: `{"direction":"down"}`,
})

type ScrollArgs struct {
	Element         Element `json:"uid"`
	Direction       string
	Amount          int
	IncludeSnapshot bool
}

// Field is a control, and what to put in it.
type Field struct {
	Element Element `json:"uid"`
	Value   string
}

var Fill = define[FillArgs](inputFamily, Action{
	Name: "fill", Class: Writes,
	Summary: "Set a field's text, choose an option, or tick a box.",
	Params:  and(element, fillValue, withSnapshot, page),
	Example: `{"uid":"e7","value":"a@example.com"}`,
})

type FillArgs struct {
	Field
	IncludeSnapshot bool
}

var FillForm = define[FillFormArgs](inputFamily, Action{
	Name: "fill_form", Class: Writes,
	Summary: "Fill several fields at once.",
	Params: []Param{
		list("elements", "The fields, in order", Param{Type: Object, Fields: and(element, fillValue)}).nonEmpty(),
		withSnapshot, page,
	},
	Example: `{"elements":[{"uid":"e7","value":"a@example.com"},{"target":{"role":"checkbox","name":"Remember"},"value":"true"}]}`,
})

type FillFormArgs struct {
	Elements        []Field
	IncludeSnapshot bool
}

var TypeText = define[TypeTextArgs](inputFamily, Action{
	Name: "type_text", Class: Writes,
	Summary: "Type into whatever has the focus.",
	Params:  []Param{str("text", "What to type").required(), str("submitKey", "Key to press afterwards, such as Enter"), page},
	Example: `{"text":"blue shoes","submitKey":"Enter"}`,
})

type TypeTextArgs struct {
	Text, SubmitKey string
}

var PressKey = define[PressKeyArgs](inputFamily, Action{
	Name: "press_key", Class: Writes,
	Summary: "Press a key or a combination.",
	Params:  []Param{str("key", "Such as Enter, Escape or Control+A").required(), withSnapshot, page},
	Example: `{"key":"Enter"}`,
})

type PressKeyArgs struct {
	Key             string
	IncludeSnapshot bool
}

var Hover = define[HoverArgs](inputFamily, Action{
	Name: "hover", Class: Writes,
	Summary: "Move the mouse over an element.",
	Params:  and(element, withSnapshot, page),
	Example: `{"uid":"e12"}`,
})

type HoverArgs struct {
	Element         Element `json:"uid"`
	IncludeSnapshot bool
}

var Drag = define[DragArgs](inputFamily, Action{
	Name: "drag", Class: Writes,
	Summary: "Drag one element onto another.",
	Params: slices.Concat(
		of(ElementRef, "from_uid", "Element to drag").required().or("from_target"),
		of(ElementRef, "to_uid", "Element to drop it on").required().or("to_target"),
		[]Param{withSnapshot, page},
	),
	Example: `{"from_uid":"e4","to_uid":"e9"}`,
})

type DragArgs struct {
	From            Element `json:"from_uid"`
	To              Element `json:"to_uid"`
	IncludeSnapshot bool
}

var UploadFile = define[UploadFileArgs](inputFamily, Action{
	Name: "upload_file", Class: Writes,
	Summary: "Give files to a file input, or to a button that asks for them.",
	Params:  and(element, list("filePaths", "The files", of(InputFile, "", "")).nonEmpty(), withSnapshot, page),
	Example: `{"uid":"e5","filePaths":["./report.pdf"]}`,
})

type UploadFileArgs struct {
	Element         Element `json:"uid"`
	FilePaths       []string
	IncludeSnapshot bool
}
