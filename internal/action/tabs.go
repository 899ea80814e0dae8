package action

var NavigatePage = define[NavigatePageArgs](tabsFamily, Action{
	Name: "navigate_page", Class: Writes, Short: "goto", Operands: []string{"url"},
	Summary: "Load a URL, go back or forward, or reload. Opens a tab if you have none.",
	Params: []Param{
		of(URL, "url", "Address to load, or a path such as /docs on the tab's site"),
		enum("type", "Default: url", "url", "back", "forward", "reload").asSwitches(),
		flag("ignoreCache", "Reload without the cache"),
		enum("handleBeforeUnload", "Answer to a leave-page prompt; default: dismiss", "accept", "dismiss"),
		of(Script, "initScript", "JavaScript to run before the page's own, for this navigation"),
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
})

type NavigatePageArgs struct {
	URL, Type, HandleBeforeUnload, InitScript string
	IgnoreCache                               bool
	Timeout                                   Millis
}

var NewPage = define[NewPageArgs](tabsFamily, Action{
	Name: "new_page", Class: Writes,
	Summary: "Open a URL in a new tab and select it.",
	Params: []Param{
		of(URL, "url", "Address to load").required(),
		str("isolatedContext", "Name of a separate, signed-out cookie jar to open it in"),
		flag("copyLogins", "Start a new isolatedContext with a copy of this site's shared cookies and storage"),
		str("identity", "Name of one of the user's saved sign-ins, to open it as, in a cookie jar of your own"),
		timeout,
	},
	Example: `{"url":"http://localhost:3000/admin"}`,
	ignores: "background", // tabs always open there
	rule: func(a Args) string {
		if a.String("identity") != "" && a.String("isolatedContext") != "" {
			return "give identity or isolatedContext, not both"
		} else if a.Bool("copyLogins") && a.String("isolatedContext") == "" {
			return "copyLogins needs an isolatedContext to copy them to"
		}
		return ""
	},
})

type NewPageArgs struct {
	URL, IsolatedContext, Identity string
	CopyLogins                     bool
	Timeout                        Millis
}

var ListPages = define[None](tabsFamily, Action{
	Name: "list_pages", Class: Reads,
	Summary: "List your tabs.",
	Example: `{}`,
})

var SelectPage = define[SelectPageArgs](tabsFamily, Action{
	Name: "select_page", Class: Adjusts, Operands: []string{"page"},
	Summary: "Make a tab the one that later actions use.",
	Params:  []Param{page, flag("bringToFront", "Also show it to the person")},
	Example: `{"page":"t2"}`,
})

type SelectPageArgs struct {
	BringToFront bool
}

var ClosePage = define[None](tabsFamily, Action{
	Name: "close_page", Class: Writes, Operands: []string{"page"},
	Summary: "Close a tab, even a frozen one.",
	Params:  []Param{page},
	Example: `{"page":"t2"}`,
})

var RequestUser = define[RequestUserArgs](tabsFamily, Action{
	Name: "request_user", Class: Adjusts,
	Summary: "Ask the person to act in this tab, for a login, a second factor or a captcha, and wait until they have.",
	Params: []Param{
		str("message", "What they should do").required(),
		flag("pick", "Have them point at elements and write a note; you get each one's uid and source"),
		integer("timeout", "Milliseconds to wait; default: 280 s", 0, unbounded),
		page,
	},
	Example: `{"message":"Please sign in, then press Done."}`,
})

type RequestUserArgs struct {
	Message string
	Pick    bool
	Timeout Millis
}

var HandleDialog = define[HandleDialogArgs](tabsFamily, Action{
	Name: "handle_dialog", Class: Writes,
	Summary: "Answer an open alert, confirm or prompt.",
	Params: []Param{
		enum("action", "The answer", "accept", "dismiss").required(),
		str("promptText", "Text for a prompt; default: what it offers"),
		page,
	},
	Example: `{"action":"accept"}`,
})

type HandleDialogArgs struct {
	Action     string
	PromptText *string
}
