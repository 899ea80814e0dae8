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
			flag("verbose", "Include the nodes that only give structure"),
			of(OutputFile, "filePath", "Save it here instead of returning it"),
			page,
		},
		Example: `{}`,
	},
	{
		Name: "take_screenshot", Class: Reads,
		Summary: "Take a picture of the viewport, the whole page or one element.",
		Params: []Param{
			uid,
			flag("fullPage", "The whole page, not only what is in view"),
			enum("format", "Default: by filePath's extension, else png", "png", "jpeg", "webp"),
			number("quality", "For jpeg and webp", 0, 100),
			of(OutputFile, "filePath", "Save it here instead of returning it"),
			page,
		},
		Example: `{"fullPage":true}`,
		rule: func(a Args) string {
			if a.Has("uid") && a.Bool("fullPage") {
				return "give uid or fullPage, not both"
			}
			return ""
		},
	},
	{
		Name: "wait_for", Class: Reads,
		Summary: "Wait until one of some texts is on the page, and return a snapshot.",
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
			list("args", "Elements to pass to it, by uid", of(Element, "", "")),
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
		Params:  []Param{uid.required(), flag("dblClick", "Click twice"), withSnapshot, page},
		Example: `{"uid":"e12"}`,
	},
	{
		Name: "fill", Class: Writes,
		Summary: "Set a field's text, choose an option, or tick a box.",
		Params:  []Param{uid.required(), fillValue, withSnapshot, page},
		Example: `{"uid":"e7","value":"a@example.com"}`,
	},
	{
		Name: "fill_form", Class: Writes,
		Summary: "Fill several fields at once.",
		Params: []Param{
			list("elements", "The fields, in order", Param{Type: Object, Fields: []Param{uid.required(), fillValue}}).nonEmpty(),
			withSnapshot, page,
		},
		Example: `{"elements":[{"uid":"e7","value":"a@example.com"},{"uid":"e9","value":"true"}]}`,
	},
	{
		Name: "type_text", Class: Writes,
		Summary: "Type into whatever has the focus.",
		Params:  []Param{str("text", "What to type").required(), str("submitKey", "Key to press afterwards, such as Enter"), page},
		Example: `{"text":"blue shoes","submitKey":"Enter"}`,
	},
	{
		Name: "press_key", Class: Writes,
		Summary: "Press a key or a combination.",
		Params:  []Param{str("key", "Such as Enter, Escape or Control+A").required(), withSnapshot, page},
		Example: `{"key":"Enter"}`,
	},
	{
		Name: "hover", Class: Writes,
		Summary: "Move the mouse over an element.",
		Params:  []Param{uid.required(), withSnapshot, page},
		Example: `{"uid":"e12"}`,
	},
	{
		Name: "drag", Class: Writes,
		Summary: "Drag one element onto another.",
		Params: []Param{
			of(Element, "from_uid", "Element to drag").required(),
			of(Element, "to_uid", "Element to drop it on").required(),
			withSnapshot, page,
		},
		Example: `{"from_uid":"e4","to_uid":"e9"}`,
	},
	{
		Name: "upload_file", Class: Writes,
		Summary: "Give files to a file input, or to a button that asks for them.",
		Params: []Param{
			uid.required(),
			list("filePaths", "The files", of(InputFile, "", "")).nonEmpty(),
			withSnapshot, page,
		},
		Example: `{"uid":"e5","filePaths":["./report.pdf"]}`,
	},
}

var emulationActions = []*Action{
	{
		Name: "resize_page", Class: Adjusts,
		Summary: "Set the tab's viewport size.",
		Params: []Param{
			integer("width", "CSS pixels", 1, 16384).required(),
			integer("height", "CSS pixels", 1, 16384).required(),
			page,
		},
		Example: `{"width":390,"height":844}`,
	},
	{
		Name: "emulate", Class: Adjusts,
		Summary: "Emulate a device, network or preference in one tab. Each call replaces the last, except for its headers.",
		Params: []Param{
			str("viewport", "WIDTHxHEIGHT[xSCALE][,mobile][,touch][,landscape]"),
			str("userAgent", "User agent string"),
			enum("networkConditions", "Throttling", "Offline", "Slow 3G", "Fast 3G", "Slow 4G", "Fast 4G"),
			number("cpuThrottlingRate", "Slowdown factor", 1, 20),
			str("geolocation", "LATITUDE,LONGITUDE"),
			enum("colorScheme", "prefers-color-scheme", "dark", "light", "auto"),
			enum("forcedColors", "forced-colors", "active", "none", "auto"),
			enum("prefersContrast", "prefers-contrast", "more", "less", "custom", "no-preference", "auto"),
			enum("prefersReducedMotion", "prefers-reduced-motion", "reduce", "no-preference", "auto"),
			of(JSONText, "extraHttpHeaders", "JSON object of headers for every request; an empty string clears them"),
			page,
		},
		Example: `{"viewport":"390x844x3,mobile,touch","colorScheme":"dark"}`,
	},
}

var debugActions = []*Action{
	{
		Name: "list_console_messages", Class: Reads,
		Summary: "List console messages and errors since the last navigation.",
		Params: []Param{
			list("types", "Only these", enum("", "",
				"log", "debug", "info", "error", "warn", "dir", "dirxml", "table", "trace", "clear", "startGroup",
				"startGroupCollapsed", "endGroup", "assert", "profile", "profileEnd", "count", "timeEnd", "verbose", "issue")),
			flag("includeStackTraces", "Add each message's stack"),
			flag("includePreservedMessages", "Cover the last three navigations"),
			str("serviceWorkerId", "Only an extension service worker's messages"),
			pageSize, pageIdx, page,
		},
		Example: `{"types":["error"]}`,
	},
	{
		Name: "get_console_message", Class: Reads,
		Summary: "Show one console message with its arguments and stack.",
		Params:  []Param{integer("msgid", "From list_console_messages", 0, unbounded).required(), page},
		Example: `{"msgid":1}`,
	},
	{
		Name: "list_network_requests", Class: Reads,
		Summary: "List requests since the last navigation.",
		Params: []Param{
			list("resourceTypes", "Only these", enum("", "",
				"document", "stylesheet", "image", "media", "font", "script", "texttrack", "xhr", "fetch", "prefetch",
				"eventsource", "manifest", "signedexchange", "ping", "cspviolationreport", "preflight", "fedcm", "other")),
			flag("includePreservedRequests", "Cover the last three navigations"),
			pageSize, pageIdx, page,
		},
		Example: `{"resourceTypes":["fetch","xhr"]}`,
	},
	{
		Name: "get_network_request", Class: Reads,
		Summary: "Show one request with its headers and bodies.",
		Params: []Param{
			integer("reqid", "From list_network_requests", 0, unbounded),
			of(OutputFile, "requestFilePath", "Save the request's body here"),
			of(OutputFile, "responseFilePath", "Save the response's body here"),
			page,
		},
		Example: `{"reqid":3}`,
		rule: func(a Args) string {
			if !a.Has("reqid") {
				return "give reqid, from list_network_requests"
			}
			return ""
		},
	},
	{
		Name: "get_css_styles", Class: Reads,
		Summary: "Show the CSS rules that apply to an element, strongest first.",
		Params:  []Param{uid.required(), pageSize, pageIdx, page},
		Example: `{"uid":"e12"}`,
	},
	{
		Name: "set_logpoints", Class: Writes,
		Summary: "Log expressions to the console whenever given source lines run. Replaces the last set.",
		Params: []Param{
			list("logpoints", "Each is URL:LINE[:COLUMN] EXPRESSION; the end of the URL is enough", str("", "")).required(),
			page,
		},
		Example: `{"logpoints":["src/cart.js:42 'total', cart.total"]}`,
	},
	{
		Name: "screencast_start", Class: Adjusts,
		Summary: "Start recording a video of the tab.",
		Params:  []Param{of(OutputFile, "filePath", "Where to save it (.mp4)"), page},
		Example: `{"filePath":"./flow.mp4"}`,
		rule:    savesAs(".mp4"),
	},
	{
		Name: "screencast_stop", Class: Adjusts,
		Summary: "Stop the video and save it.",
		Params:  []Param{page},
		Example: `{}`,
	},
}

var performanceActions = []*Action{
	{
		Name: "performance_start_trace", Class: Writes,
		Summary: "Record a performance trace; by default, of a reload.",
		Params: []Param{
			flag("reload", "Reload the page first; default: true"),
			flag("autoStop", "Stop after 5 s and report; default: true"),
			flag("ignoreCache", "Reload without the cache"),
			traceFile, page,
		},
		Example: `{}`,
	},
	{
		Name: "performance_stop_trace", Class: Adjusts,
		Summary: "Stop the trace and report its metrics and insights.",
		Params:  []Param{traceFile, page},
		Example: `{}`,
	},
	{
		Name: "performance_analyze_insight", Class: Reads,
		Summary: "Explain one insight of the last trace.",
		Params: []Param{
			str("insightSetId", "From the trace's report").required(),
			str("insightName", "From the trace's report").required(),
			page,
		},
		Example: `{"insightSetId":"NAVIGATION_0","insightName":"LCPBreakdown"}`,
	},
	{
		Name: "lighthouse_audit", Class: Writes,
		Summary: "Audit accessibility, SEO and best practices with Lighthouse.",
		Params: []Param{
			enum("mode", "navigation (default) reloads the page; snapshot audits it as it is", "navigation", "snapshot"),
			enum("device", "Default: desktop", "desktop", "mobile"),
			of(OutputDir, "outputDirPath", "Where to save the reports"),
			page,
		},
		Example: `{"mode":"snapshot"}`,
	},
	{
		Name: "take_heapsnapshot", Class: Reads,
		Summary: "Save the page's JavaScript heap to a file.",
		Params:  []Param{of(OutputFile, "filePath", "Where to save it (.heapsnapshot)").required(), page},
		Example: `{"filePath":"./page.heapsnapshot"}`,
		rule:    savesAs(".heapsnapshot"),
	},
}
