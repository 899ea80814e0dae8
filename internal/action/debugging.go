package action

var ListConsoleMessages = define[ListConsoleMessagesArgs](debuggingFamily, Action{
	Name: "list_console_messages", Class: Reads, Short: "console",
	Summary: "List console messages and errors since the last navigation.",
	Params: []Param{
		list("types", "Only these", enum("", "",
			"log", "debug", "info", "error", "warn", "dir", "dirxml", "table", "trace", "clear", "startGroup",
			"startGroupCollapsed", "endGroup", "assert", "profile", "profileEnd", "count", "timeEnd", "verbose", "issue")),
		flag("includeStackTraces", "Add each message's stack"),
		flag("includePreservedMessages", "Cover the last three navigations"),
		str("serviceWorkerId", "Has no use: service workers serve every session, and are not captured"),
		pageSize, pageIdx, page,
	},
	Example: `{"types":["error"]}`,
})

type ListConsoleMessagesArgs struct {
	Types                                        []string
	IncludeStackTraces, IncludePreservedMessages bool
	ServiceWorkerID                              string
	Paging
}

var GetConsoleMessage = define[GetConsoleMessageArgs](debuggingFamily, Action{
	Name: "get_console_message", Class: Reads,
	Summary: "Show one console message with its arguments and stack.",
	Params:  []Param{integer("msgid", "From list_console_messages", 0, unbounded).required(), page},
	Example: `{"msgid":1}`,
})

type GetConsoleMessageArgs struct {
	MsgID int
}

var ListNetworkRequests = define[ListNetworkRequestsArgs](debuggingFamily, Action{
	Name: "list_network_requests", Class: Reads, Short: "requests",
	Summary: "List requests since the last navigation.",
	Params: []Param{
		list("resourceTypes", "Only these", enum("", "",
			"document", "stylesheet", "image", "media", "font", "script", "texttrack", "xhr", "fetch", "prefetch",
			"eventsource", "websocket", "manifest", "signedexchange", "ping", "cspviolationreport", "preflight", "fedcm", "other")),
		str("url", "Only those whose address has this part, or fits this glob"),
		flag("failed", "Only those that failed, or got a status of 400 or more"),
		flag("includePreservedRequests", "Cover the last three navigations"),
		pageSize, pageIdx, page,
	},
	Example: `{"resourceTypes":["fetch","xhr"]}`,
})

type ListNetworkRequestsArgs struct {
	ResourceTypes                    []string
	URL                              string
	Failed, IncludePreservedRequests bool
	Paging
}

var GetNetworkRequest = define[GetNetworkRequestArgs](debuggingFamily, Action{
	Name: "get_network_request", Class: Reads, Operands: []string{"reqid"},
	Summary: "Show one request with its headers and bodies, or a WebSocket's frames or a stream's events.",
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
})

type GetNetworkRequestArgs struct {
	ReqID                             int
	RequestFilePath, ResponseFilePath string
}

var SaveHAR = define[SaveHARArgs](debuggingFamily, Action{
	Name: "save_har", Class: Reads, Operands: []string{"filePath"},
	Summary: "Save the requests since the last navigation, with their bodies, as a HAR file.",
	Params:  []Param{of(OutputFile, "filePath", "Default: among the session's own files"), page},
	Example: `{"filePath":"./orders.har"}`,
})

type SaveHARArgs struct {
	FilePath string
}
