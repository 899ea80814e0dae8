package action

var TakeSnapshot = define[TakeSnapshotArgs](readingFamily, Action{
	Name: "take_snapshot", Class: Reads,
	Summary: "Read the page as a tree of text and controls, each with a uid.",
	Params: []Param{
		enum("filter", "interactive leaves out plain text; default: all", "all", "interactive"),
		str("find", "Only what holds this text, in any case, with its row or the controls after it"),
		of(ElementRef, "root", "Only this element and what is in it"),
		flag("diff", "Only what came (+), changed (~) or went (-) since the last snapshot"),
		cursor,
		flag("verbose", "Include links' addresses and the nodes that only give structure"),
		of(OutputFile, "filePath", "Save it here instead of returning it"),
		page,
	},
	Example: `{"filter":"interactive"}`,
})

type TakeSnapshotArgs struct {
	Filter, Find, FilePath string
	Root                   Element
	Diff, Verbose          bool
}

var ReadPage = define[None](readingFamily, Action{
	Name: "read_page", Class: Reads,
	Summary: "Read the page's content as Markdown.",
	Params:  []Param{cursor, page},
	Example: `{}`,
})

var TakeScreenshot = define[TakeScreenshotArgs](readingFamily, Action{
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
})

type TakeScreenshotArgs struct {
	Element          Element `json:"uid"`
	FullPage         bool
	Format, FilePath string
	Quality          *float64
}

var SavePDF = define[SavePDFArgs](readingFamily, Action{
	Name: "save_pdf", Class: Reads,
	Summary: "Print the page to a PDF file.",
	Params:  []Param{of(OutputFile, "filePath", "Default: among the session's own files"), page},
	Example: `{"filePath":"./invoice.pdf"}`,
})

type SavePDFArgs struct {
	FilePath string
}

var ListDownloads = define[ListDownloadsArgs](readingFamily, Action{
	Name: "list_downloads", Class: Reads,
	Summary: "List your downloads, with their paths.",
	Params:  []Param{integer("wait", "Milliseconds to wait for one to finish", 0, unbounded)},
	Example: `{"wait":10000}`,
})

type ListDownloadsArgs struct {
	Wait Millis
}

var WaitFor = define[WaitForArgs](readingFamily, Action{
	Name: "wait_for", Class: Reads,
	Summary: "Wait until one of some texts is on the page, and return what holds it.",
	Params: []Param{
		list("text", "Texts to wait for; case matters", str("", "")).nonEmpty(),
		flag("visible", "Do not count hidden text"),
		timeout, page,
	},
	Example: `{"text":["Saved"]}`,
})

type WaitForArgs struct {
	Text    []string
	Visible bool
	Timeout Millis
}

var EvaluateScript = define[EvaluateScriptArgs](readingFamily, Action{
	Name: "evaluate_script", Class: Writes,
	Summary: "Run JavaScript in the page and return its result as JSON.",
	Params: []Param{
		str("function", "A function, which may be async"),
		list("args", "Elements to pass to it: uids, or targets", of(ElementRef, "", "")),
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
})

type EvaluateScriptArgs struct {
	Function, SourcePath, Format, DialogAction, FilePath string
	Args                                                 []Element
	WaitForStableDOM                                     *bool
}
