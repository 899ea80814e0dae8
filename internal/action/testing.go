package action

import (
	"fmt"
	"path"
	"slices"
)

const maxMocks = 200

var MockRequests = define[MockRequestsArgs](testingFamily, Action{
	Name: "mock_requests", Class: Writes,
	Summary: "Answer, delay or fail your tabs' requests. Replaces your rules, and [] clears them. The first that fits counts.",
	Params: []Param{list("rules", "In order", Param{Type: Object, Fields: []Param{
		str("url", "A part of the address, or a glob for all of it"),
		str("method", "Default: any"),
		integer("times", "Use it only this often", 1, unbounded),
		integer("delay", "Milliseconds to wait first; alone, it slows the real server", 0, 600_000),
		integer("status", "Default: 200", 200, 599),
		of(JSONText, "headers", "JSON object of the answer's headers"),
		str("body", "The answer, as text"),
		of(JSONValue, "json", "The answer, as JSON"),
		of(InputFile, "filePath", "The answer, from a file"),
		flag("abort", "Fail it as a network error"),
		of(InputFile, "har", "Answer from this HAR file whatever it holds"),
		{Name: "rebase", Doc: "With har: what it holds for one origin also answers at another", Type: Object, Fields: []Param{
			str("from", "").required(), str("to", "").required(),
		}},
	}}).required()},
	Example: `{"rules":[{"url":"/api/orders","status":500,"json":{"error":"down"}}]}`,
	rule: func(a Args) string {
		rules, _ := a["rules"].([]any)
		if len(rules) > maxMocks {
			return fmt.Sprintf("give at most %d rules", maxMocks)
		}
		for i, rule := range rules {
			if problem := checkMock(rule.(Args)); problem != "" {
				return fmt.Sprintf("rules[%d] %s", i, problem)
			}
		}
		return ""
	},
})

func checkMock(r Args) string {
	var sources int
	for _, given := range []bool{r.String("body") != "", r.Has("json"), r.Has("filePath"), r.Bool("abort"), r.Has("har")} {
		if given {
			sources++
		}
	}
	switch shaped := r.Has("status") || r.String("headers") != ""; {
	case r.String("url") == "" && !r.Has("har"):
		return `needs a url; "**" is any`
	case r.Has("rebase") && !r.Has("har"):
		return "takes rebase only beside har"
	case sources > 1:
		return "takes only one of body, json, filePath, abort and har"
	case shaped && (r.Bool("abort") || r.Has("har")):
		return "takes no status or headers beside abort or har"
	case sources == 0 && !shaped && !r.Has("body") && !r.Has("delay"):
		return "does nothing; give status, body, json, filePath, abort, har or delay"
	}
	return ""
}

type MockRequestsArgs struct {
	Rules []MockRule
}

// MockRule is one of mock_requests' rules.
type MockRule struct {
	URL, Method                  string
	Times, Status                int
	Delay                        Millis
	Body                         *string
	Headers, JSON, FilePath, HAR string
	Abort                        bool
	Rebase                       *struct{ From, To string }
}

var ExportFlow = define[ExportFlowArgs](testingFamily, Action{
	Name: "export_flow", Class: Reads,
	Summary: "Save what you did since your last navigate_page or new_page as a test, with each wait_for as an assertion.",
	Params: []Param{
		of(OutputFile, "filePath", ".json for `opencode-browser run`; .spec.ts or .spec.js for Playwright").required(),
		flag("all", "From the session's start"),
	},
	Example: `{"filePath":"./tests/checkout.spec.ts"}`,
	rule: func(a Args) string {
		if !slices.Contains([]string{".json", ".ts", ".js"}, path.Ext(a.String("filePath"))) {
			return "filePath must end in .json, .spec.ts or .spec.js"
		}
		return ""
	},
})

type ExportFlowArgs struct {
	FilePath string
	All      bool
}
