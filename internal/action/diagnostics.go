package action

// These rows of the table look into a page as a developer would.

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
		Params:  and(element, pageSize, pageIdx, page),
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
