package action

import "slices"

var table = slices.Concat(tabActions, readActions, inputActions, emulationActions, debugActions, performanceActions)

var tabActions = []*Action{
	{
		Name: "navigate_page", Class: Writes,
		Summary: "Load a URL, go back or forward, or reload. Opens a tab if you have none.",
		Params: []Param{
			of(URL, "url", "Address to load"),
			enum("type", "Default: url", "url", "back", "forward", "reload"),
			flag("ignoreCache", "Reload without the cache"),
			enum("handleBeforeUnload", "Answer to a leave-page prompt; default: accept", "accept", "dismiss"),
			str("initScript", "JavaScript to run before the page's own, for this navigation"),
			timeout, page,
		},
		Example: `{"url":"http://localhost:3000"}`,
		rule: func(a Args) string {
			switch loads := !a.Has("type") || a.String("type") == "url"; {
			case loads && !a.Has("url"):
				return "give url, or a type of back, forward or reload"
			case !loads && a.Has("url"):
				return "url goes only with the type url"
			}
			return ""
		},
	},
	{
		Name: "new_page", Class: Writes,
		Summary: "Open a URL in a new tab and select it.",
		Params: []Param{
			of(URL, "url", "Address to load").required(),
			str("isolatedContext", "Name of a separate, signed-out cookie jar to open it in"),
			flag("background", "Has no effect: tabs always open in the background"),
			timeout,
		},
		Example: `{"url":"http://localhost:3000/admin"}`,
	},
	{
		Name: "list_pages", Class: Reads,
		Summary: "List your tabs.",
		Example: `{}`,
	},
	{
		Name: "select_page", Class: Adjusts,
		Summary: "Make a tab the one that later actions use.",
		Params:  []Param{page, flag("bringToFront", "Also show it to the person")},
		Example: `{"page":"t2"}`,
	},
	{
		Name: "close_page", Class: Writes,
		Summary: "Close a tab, even a frozen one.",
		Params:  []Param{page},
		Example: `{"page":"t2"}`,
	},
	{
		Name: "request_user", Class: Adjusts,
		Summary: "Ask the person to act in this tab, for a login, a second factor or a captcha, and wait until they have.",
		Params:  []Param{str("message", "What they should do").required(), integer("timeout", "Milliseconds to wait; default: 5 minutes", 0, unbounded), page},
		Example: `{"message":"Please sign in, then press Done."}`,
	},
	{
		Name: "handle_dialog", Class: Writes,
		Summary: "Answer an open alert, confirm or prompt.",
		Params: []Param{
			enum("action", "The answer", "accept", "dismiss").required(),
			str("promptText", "Text for a prompt; default: what it offers"),
			page,
		},
		Example: `{"action":"accept"}`,
	},
}

var readActions = []*Action{
	{
		Name: "take_snapshot", Class: Reads,
		Summary: "Read the page as a tree of text and controls, each with a uid.",
		Params: []Param{
			enum("filter", "interactive leaves out plain text; default: all", "all", "interactive"),
			str("find", "Only what holds this text, in any case, with its row or the controls after it"),
			of(Element, "root", "Only this element and what is in it"),
			flag("diff", "Only what came (+), changed (~) or went (-) since the last snapshot"),
			cursor,
			flag("verbose", "Include links' addresses and the nodes that only give structure"),
			of(OutputFile, "filePath", "Save it here instead of returning it"),
			page,
		},
		Example: `{"filter":"interactive"}`,
	},
	{
		Name: "read_page", Class: Reads,
		Summary: "Read the page's content as Markdown.",
		Params:  []Param{cursor, page},
		Example: `{}`,
	},
	{
		Name: "take_screenshot", Class: Reads,
		Summary: "Take a picture of the viewport, the whole page or one element.",
		Params: and(uid.or("target"),
			flag("fullPage", "The whole page, not only what is in view"),
			enum("format", "Default: by filePath's extension, else png", "png", "jpeg", "webp"),
			number("quality", "For jpeg and webp", 0, 100),
			of(OutputFile, "filePath", "Save it here instead of returning it"),
			page,
		),
		Example: `{"fullPage":true}`,
		rule: func(a Args) string {
			if a.Has("uid") && a.Bool("fullPage") {
				return "give uid or fullPage, not both"
			}
			return ""
		},
	},
	{
		Name: "save_pdf", Class: Reads,
		Summary: "Print the page to a PDF file.",
		Params:  []Param{of(OutputFile, "filePath", "Default: among the session's own files"), page},
		Example: `{"filePath":"./invoice.pdf"}`,
	},
	{
		Name: "list_downloads", Class: Reads,
		Summary: "List your downloads, with their paths.",
		Params:  []Param{integer("wait", "Milliseconds to wait for one to finish", 0, unbounded)},
		Example: `{"wait":10000}`,
	},
	{
		Name: "wait_for", Class: Reads,
		Summary: "Wait until one of some texts is on the page, and return what holds it.",
		Params: []Param{
			list("text", "Texts to wait for; case matters", str("", "")).nonEmpty(),
			flag("visible", "Do not count hidden text"),
			timeout, page,
		},
		Example: `{"text":["Saved"]}`,
	},
	{
		Name: "evaluate_script", Class: Writes,
		Summary: "Run JavaScript in the page and return its result as JSON.",
		Params: []Param{
			str("function", "A function, which may be async"),
			list("args", "Elements to pass to it: uids, or targets", of(Element, "", "")),
			of(InputFile, "sourcePath", "A file to run in place of function"),
			enum("format", "script runs plain statements; default: function", "function", "script"),
			str("dialogAction", "Answer to any dialog: accept (default), dismiss, or a prompt's text"),
			flag("waitForStableDom", "Wait for the page to settle afterwards; default: true"),
			of(OutputFile, "filePath", "Save the result here instead of returning it"),
			page,
		},
		Example: `{"function":"() => document.title"}`,
		rule: func(a Args) string {
			if a.Has("function") == a.Has("sourcePath") {
				return "give either function or sourcePath"
			}
			return ""
		},
	},
}

var inputActions = []*Action{
	{
		Name: "click", Class: Writes,
		Summary: "Click an element.",
		Params:  and(element, flag("dblClick", "Click twice"), withSnapshot, page),
		Example: `{"uid":"e12"}`,
	},
	{
		Name: "click_at", Class: Writes,
		Summary: "Click at a point, for canvases and maps.",
		Params: []Param{
			number("x", "CSS pixels from the viewport's left", 0, unbounded).required(),
			number("y", "CSS pixels from its top", 0, unbounded).required(),
			flag("dblClick", "Click twice"), withSnapshot, page,
		},
		Example: `{"x":320,"y":240}`,
	},
	{
		Name: "scroll", Class: Adjusts,
		Summary: "Scroll the page or the pane that holds an element; with no direction, bring the element into view.",
		Params: and(uid.or("target"),
			enum("direction", "Default: down, if no element is given", "down", "up", "left", "right", "top", "bottom"),
			integer("amount", "CSS pixels; default: most of a screen", 1, unbounded),
			withSnapshot, page,
		),
		Example: `{"direction":"down"}`,
	},
	{
		Name: "fill", Class: Writes,
		Summary: "Set a field's text, choose an option, or tick a box.",
		Params:  and(element, fillValue, withSnapshot, page),
		Example: `{"uid":"e7","value":"a@example.com"}`,
	},
	{
		Name: "fill_form", Class: Writes,
		Summary: "Fill several fields at once.",
		Params: []Param{
			list("elements", "The fields, in order", Param{Type: Object, Fields: and(element, fillValue)}).nonEmpty(),
			withSnapshot, page,
		},
		Example: `{"elements":[{"uid":"e7","value":"a@example.com"},{"target":{"role":"checkbox","name":"Remember"},"value":"true"}]}`,
	},
	{
		Name: "type_text", Class: Writes,
		Summary: "Type into whatever has the focus.",
		Params:  []Param{str("text", "What to type").required(), str("submitKey", "Key to press afterwards, such as Enter"), page},
		Example: `{"text":"blue shoes","submitKey":"Enter"}`,
		rule:    namesKeys("submitKey"),
	},
	{
		Name: "press_key", Class: Writes,
		Summary: "Press a key or a combination.",
		Params:  []Param{str("key", "Such as Enter, Escape or Control+A").required(), withSnapshot, page},
		Example: `{"key":"Enter"}`,
		rule:    namesKeys("key"),
	},
	{
		Name: "hover", Class: Writes,
		Summary: "Move the mouse over an element.",
		Params:  and(element, withSnapshot, page),
		Example: `{"uid":"e12"}`,
	},
	{
		Name: "drag", Class: Writes,
		Summary: "Drag one element onto another.",
		Params: slices.Concat(
			of(Element, "from_uid", "Element to drag").required().or("from_target"),
			of(Element, "to_uid", "Element to drop it on").required().or("to_target"),
			[]Param{withSnapshot, page},
		),
		Example: `{"from_uid":"e4","to_uid":"e9"}`,
	},
	{
		Name: "upload_file", Class: Writes,
		Summary: "Give files to a file input, or to a button that asks for them.",
		Params:  and(element, list("filePaths", "The files", of(InputFile, "", "")).nonEmpty(), withSnapshot, page),
		Example: `{"uid":"e5","filePaths":["./report.pdf"]}`,
	},
}
