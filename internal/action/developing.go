package action

import "fmt"

var Inspect = define[InspectArgs](developingFamily, Action{
	Name: "inspect", Class: Reads,
	Summary: "Show an element's box, component, listeners and winning CSS rules, each with its file and line where the build tells.",
	Params:  and(element, page),
	Example: `{"uid":"e7"}`,
})

type InspectArgs struct {
	Element Element `json:"uid"`
}

const maxWidths = 8

var CheckLayout = define[CheckLayoutArgs](developingFamily, Action{
	Name: "check_layout", Class: Reads, Operands: []string{"widths"},
	Summary: "Find overflow, cut-off or overlapping text, poor contrast and small tap targets at several widths, then put the viewport back.",
	Params:  []Param{list("widths", "CSS pixels; default: 375, 768 and 1280", integer("", "", 200, 4000)), page},
	Example: `{"widths":[375,1280]}`,
	rule: func(a Args) string {
		if widths, _ := a["widths"].([]any); len(widths) > maxWidths {
			return fmt.Sprintf("give at most %d widths", maxWidths)
		}
		return ""
	},
})

type CheckLayoutArgs struct {
	Widths []int
}

var ListStorage = define[None](developingFamily, Action{
	Name: "list_storage", Class: Reads,
	Summary: "List the page's cookies, local storage and session storage, with credentials masked.",
	Params:  []Param{page},
	Example: `{}`,
})

var SetStorage = define[SetStorageArgs](developingFamily, Action{
	Name: "set_storage", Class: Writes,
	Summary: "Set or remove one of the page's cookies, or one item of its storage.",
	Params: []Param{
		enum("type", "Where it is kept", "cookie", "local", "session").required(),
		str("name", "Its name").required(),
		str("value", "What it is to hold"),
		flag("remove", "Remove it"),
		page,
	},
	Example: `{"type":"local","name":"theme","value":"dark"}`,
	rule: func(a Args) string {
		if a.Bool("remove") && a.String("value") != "" || !a.Bool("remove") && !a.Has("value") {
			return "give either value or remove"
		}
		return ""
	},
})

type SetStorageArgs struct {
	Type, Name, Value string
	Remove            bool
}

var ListPageTools = define[None](developingFamily, Action{
	Name: "list_page_tools", Class: Reads,
	Summary: "List the tools that the page offers through WebMCP.",
	Params:  []Param{page},
	Example: `{}`,
})

var CallPageTool = define[CallPageToolArgs](developingFamily, Action{
	Name: "call_page_tool", Class: Writes,
	Summary: "Call one of the page's WebMCP tools.",
	Params: []Param{
		str("name", "From list_page_tools").required(),
		of(JSONText, "input", "JSON object of its arguments"),
		timeout, page,
	},
	Example: `{"name":"add_todo","input":{"text":"Buy milk"}}`,
})

type CallPageToolArgs struct {
	Name, Input string
	Timeout     Millis
}
