package action

import (
	"regexp"
	"slices"
)

var TakeSnapshot = define[TakeSnapshotArgs](readingFamily, Action{
	Name: "take_snapshot", Class: Reads, Short: "snapshot",
	Summary: "Read the page as a tree of text and controls, each with a uid.",
	Params: []Param{
		enum("filter", "interactive leaves out plain text; default: all", "all", "interactive").asSwitches(),
		str("find", "Only what holds this text, in any case, with its row or the controls after it"),
		root,
		flag("boxes", "Add each element's x,y,width,height, in click_at's pixels"),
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
	Diff, Verbose, Boxes   bool
}

var ReadPage = define[ReadPageArgs](readingFamily, Action{
	Name: "read_page", Class: Reads, Short: "read",
	Summary: "Read the page's content as Markdown: of an article its own text, and of a PDF its pages.",
	Params: []Param{
		root,
		str("find", "Only the sections that hold this text, in any case"),
		flag("all", "Also what is around the article or the main part, such as menus and comments"),
		flag("links", "Give links' addresses; default: true"),
		str("pages", `Of a PDF, such as "3", "2-4" or "1,5-"`),
		of(OutputFile, "filePath", "Save it here instead of returning it"),
		cursor, page,
	},
	Example: `{"find":"Install"}`,
	rule: func(a Args) string {
		if pages := a.String("pages"); pages != "" && !pageRanges.MatchString(pages) {
			return `pages is written like "3", "2-4" or "1,5-"`
		}
		return ""
	},
})

var pageRanges = regexp.MustCompile(`^(\s*[1-9]\d{0,6}\s*([-–]\s*([1-9]\d{0,6})?\s*)?(,|$))+$`)

type ReadPageArgs struct {
	Root                  Element
	Find, Pages, FilePath string
	All                   bool
	Links                 *bool
}

var ReadTable = define[ReadTableArgs](readingFamily, Action{
	Name: "read_table", Class: Reads,
	Summary: "Read all of a table, grid or list as CSV, even one that draws only the rows in view.",
	Params: and(element,
		integer("maxRows", "Only the first so many; default: all, up to 200,000", 1, 200_000),
		of(OutputFile, "filePath", "Save it here instead of returning it"),
		cursor, page,
	),
	Example: `{"target":{"role":"grid"},"filePath":"./orders.csv"}`,
})

type ReadTableArgs struct {
	Element  Element `json:"uid"`
	MaxRows  int
	FilePath string
}

var TakeScreenshot = define[TakeScreenshotArgs](readingFamily, Action{
	Name: "take_screenshot", Class: Reads, Short: "screenshot", Operands: []string{"filePath"},
	Summary: "Take a picture of the viewport, the whole page or one element.",
	Params: and(uid.or("target"),
		flag("fullPage", "The whole page, not only what is in view"),
		enum("format", "Default: by filePath's extension, else png", "png", "jpeg", "webp"),
		number("quality", "For jpeg and webp", 0, 100),
		flag("annotate", "Draw each control's uid on it"),
		of(InputFile, "compareTo", "Say how it differs from this saved picture, and show where"),
		of(OutputFile, "filePath", "Save it here instead of returning it"),
		page,
	),
	Example: `{"fullPage":true}`,
	rule: func(a Args) string {
		if a.Has("uid") && a.Bool("fullPage") {
			return "give uid or fullPage, not both"
		} else if a.Bool("annotate") && a.Has("compareTo") {
			return "give annotate or compareTo, not both"
		}
		return ""
	},
})

type TakeScreenshotArgs struct {
	Element                     Element `json:"uid"`
	FullPage, Annotate          bool
	Format, FilePath, CompareTo string
	Quality                     *float64
}

var SavePDF = define[SavePDFArgs](readingFamily, Action{
	Name: "save_pdf", Class: Reads, Operands: []string{"filePath"},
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
	Name: "wait_for", Class: Reads, Short: "wait", Operands: []string{"text"},
	Summary: "Wait until all the given conditions hold. A TIMEOUT says what was there instead.",
	Params: slices.Concat([]Param{
		list("text", "One of these is shown, and is no part of a longer number; case matters", str("", "")).nonEmpty().optional(),
		flag("visible", "false counts hidden text too"),
		list("textGone", "None of these is shown", str("", "")).nonEmpty().optional(),
		str("url", "A part of the address, or a glob for all of it: ** is any text, and * any but a slash"),
		of(Script, "function", "JavaScript that turns true: a function or an expression"),
	}, uid.or("target"), []Param{
		enum("state", "Of the element; default: visible", "visible", "hidden", "enabled", "disabled", "checked", "unchecked"),
		str("value", "The element's value, or else its text"),
		integer("count", "How many elements match the target", 0, unbounded),
		timeout, page,
	}),
	Example: `{"text":["Saved"]}`,
	rule: func(a Args) string {
		switch {
		case !a.Has("uid") && (a.Has("state") || a.String("value") != "" || a.Has("count")):
			return "state, value and count need a uid or a target"
		case a.String("state") == "hidden" && (a.String("value") != "" || a.Has("count")):
			return "a hidden element has no value or count"
		case !a.Has("text") && !a.Has("textGone") && a.String("url") == "" && !a.Has("function") && !a.Has("uid"):
			return "give text, textGone, url, function, uid or target"
		}
		return ""
	},
})

type WaitForArgs struct {
	Text, TextGone       []string
	Visible              *bool
	URL, Function, State string
	Element              Element `json:"uid"`
	Value                *string
	Count                *int
	Timeout              Millis
}

var EvaluateScript = define[EvaluateScriptArgs](readingFamily, Action{
	Name: "evaluate_script", Class: Writes, Short: "eval", Operands: []string{"function"},
	Summary: "Run JavaScript in the page and return its result as JSON.",
	Params: []Param{
		of(Script, "function", "A function, which may be async"),
		list("args", "Elements to pass to it: uids, or targets", of(ElementRef, "", "")),
		of(InputFile, "sourcePath", "A file to run in place of function"),
		enum("format", "script runs plain statements; default: function", "function", "script"),
		str("dialogAction", "Answer to any dialog: accept, dismiss, or a prompt's text; default: stop at a question"),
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
