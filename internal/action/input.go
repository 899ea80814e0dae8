package action

import "slices"

var clicking = []Param{
	mouseButton,
	list("modifiers", "Keys to hold down", enum("", "", "Alt", "Control", "Meta", "Shift")),
	integer("clickCount", "Default: 1", 1, 3),
	flag("dblClick", "Click twice"),
	withSnapshot, page,
}

func oneCount(a Args) string {
	if a.Bool("dblClick") && a.Has("clickCount") && a["clickCount"] != 2.0 {
		return "give dblClick or clickCount, not both"
	}
	return ""
}

// Clicking says how to click.
type Clicking struct {
	Button                    string
	Modifiers                 []string
	ClickCount                int
	DblClick, IncludeSnapshot bool
}

var Click = define[ClickArgs](inputFamily, Action{
	Name: "click", Class: Writes,
	Summary: "Click an element.",
	Params:  and(element, clicking...),
	Example: `{"uid":"e12"}`,
	rule:    oneCount,
})

type ClickArgs struct {
	Element Element `json:"uid"`
	Clicking
}

var ClickAt = define[ClickAtArgs](inputFamily, Action{
	Name: "click_at", Class: Writes,
	Summary: "Click at a point, for canvases and maps.",
	Params: and([]Param{
		number("x", "CSS pixels from the viewport's left", 0, unbounded).required(),
		number("y", "CSS pixels from its top", 0, unbounded).required(),
	}, clicking...),
	Example: `{"x":320,"y":240}`,
	rule:    oneCount,
})

type ClickAtArgs struct {
	Point
	Clicking
}

var Mouse = define[MouseArgs](inputFamily, Action{
	Name: "mouse", Class: Writes,
	Summary: "Move the mouse, press or release a button, or turn the wheel: for drawing and holding.",
	Params: []Param{
		enum("type", "What to do", "move", "down", "up", "wheel").required(),
		number("x", "CSS pixels from the viewport's left; default: where the mouse is", 0, unbounded),
		number("y", "CSS pixels from its top", 0, unbounded),
		mouseButton,
		number("deltaX", "For wheel: CSS pixels to the right", -unbounded, unbounded),
		number("deltaY", "For wheel: CSS pixels down", -unbounded, unbounded),
		withSnapshot, page,
	},
	Example: `{"type":"down","x":320,"y":240}`,
	rule: func(a Args) string {
		switch {
		case a.Has("x") != a.Has("y"), a.String("type") == "move" && !a.Has("x"):
			return "give both x and y"
		case a.String("type") == "wheel" && !a.Has("deltaX") && !a.Has("deltaY"):
			return "give deltaX or deltaY"
		}
		return ""
	},
})

type MouseArgs struct {
	Type, Button    string
	X, Y            *float64
	DeltaX, DeltaY  float64
	IncludeSnapshot bool
}

var Scroll = define[ScrollArgs](inputFamily, Action{
	Name: "scroll", Class: Adjusts,
	Summary: "Scroll the page or the pane that holds an element; with no direction, bring the element into view.",
	Params: and(uid.or("target"),
		enum("direction", "Default: down, if no element is given", "down", "up", "left", "right", "top", "bottom").asSwitches(),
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
	// Values is nil unless it was given.
	Values []string
	Secret string
}

var field = and(element,
	str("value", `Text, an option's label, a slider's number, or "true"/"false" for a checkbox`).required(),
	list("values", "In place of value: all the options to have chosen, in a list that takes several", str("", "")).replacing("value"),
	of(Secret, "secret", "In place of value: the name of one of the user's secrets, which is typed and never shown").replacing("value"),
)

var Fill = define[FillArgs](inputFamily, Action{
	Name: "fill", Class: Writes,
	Summary: "Set any field, editor, drop-down, slider, checkbox or grid cell, and check that it took the value.",
	Params:  and(field, withSnapshot, page),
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
		list("elements", "The fields, in order; each may also be a pair, [uid, value]", Param{Type: Object, Fields: field, Pairs: true}).nonEmpty(),
		withSnapshot, page,
	},
	Example: `{"elements":[{"uid":"e7","value":"a@example.com"},{"target":{"role":"checkbox","name":"Remember"},"value":"true"}]}`,
})

type FillFormArgs struct {
	Elements        []Field
	IncludeSnapshot bool
}

var TypeText = define[TypeTextArgs](inputFamily, Action{
	Name: "type_text", Class: Writes, Short: "type",
	Summary: "Type into whatever has the focus.",
	Params:  []Param{str("text", "What to type").required(), str("submitKey", "Key to press afterwards, such as Enter"), page},
	Example: `{"text":"blue shoes","submitKey":"Enter"}`,
})

type TypeTextArgs struct {
	Text, SubmitKey string
}

var Paste = define[PasteArgs](inputFamily, Action{
	Name: "paste", Class: Writes, Operands: []string{"text"},
	Summary: "Paste into whatever has the focus, without the person's clipboard.",
	Params:  []Param{str("text", "Plain text"), str("html", "Formatted text, for what takes it"), withSnapshot, page},
	Example: `{"text":"123456"}`,
	rule: func(a Args) string {
		if a.String("text")+a.String("html") == "" {
			return "give text, html or both"
		}
		return ""
	},
})

type PasteArgs struct {
	Text, HTML      string
	IncludeSnapshot bool
}

var PressKey = define[PressKeyArgs](inputFamily, Action{
	Name: "press_key", Class: Writes, Short: "press",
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
	Summary: "Drag an element or a point onto another, or by a distance.",
	Params: slices.Concat(
		of(ElementRef, "from_uid", "Element to drag").required().or("from_target"),
		of(ElementRef, "to_uid", "Element to drop it on").required().or("to_target"),
		[]Param{
			point("from_point", "In place of from_uid: CSS pixels in the viewport", 0).replacing("from_uid"),
			point("to_point", "In place of to_uid", 0).replacing("to_uid"),
			point("by", "In place of to_uid: how far to the right and down", -unbounded).replacing("to_uid"),
			withSnapshot, page,
		},
	),
	Example: `{"from_uid":"e4","to_uid":"e9"}`,
})

type DragArgs struct {
	From            Element `json:"from_uid"`
	To              Element `json:"to_uid"`
	FromPoint       *Point  `json:"from_point"`
	ToPoint         *Point  `json:"to_point"`
	By              *Point
	IncludeSnapshot bool
}

var UploadFile = define[UploadFileArgs](inputFamily, Action{
	Name: "upload_file", Class: Writes,
	Summary: "Give files to a file input or to a button that asks for them, or drop them on any other element.",
	Params:  and(element, list("filePaths", "The files", of(InputFile, "", "")).nonEmpty(), withSnapshot, page),
	Example: `{"uid":"e5","filePaths":["./report.pdf"]}`,
})

type UploadFileArgs struct {
	Element         Element `json:"uid"`
	FilePaths       []string
	IncludeSnapshot bool
}
