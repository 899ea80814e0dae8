package action

// A leased worker does these. It is sent their arguments as JSON.

var GetCSSStyles = define[GetCSSStylesArgs](devtoolsFamily, Action{
	Name: "get_css_styles", Class: Reads, NeedsWorker: true,
	Summary: "Show the CSS rules that apply to an element, strongest first.",
	Params:  and(element, pageSize, pageIdx, page),
	Example: `{"uid":"e12"}`,
})

type GetCSSStylesArgs struct {
	Element Element `json:"uid"`
	Paging
}

var SetLogpoints = define[SetLogpointsArgs](devtoolsFamily, Action{
	Name: "set_logpoints", Class: Writes, NeedsWorker: true,
	Summary: "Log expressions to the console whenever given source lines run. Replaces the last set.",
	Params: []Param{
		list("logpoints", "Each is URL:LINE[:COLUMN] EXPRESSION; the end of the URL is enough", of(Script, "", "")).required(),
		page,
	},
	Example: `{"logpoints":["src/cart.js:42 'total', cart.total"]}`,
})

type SetLogpointsArgs struct {
	Logpoints []string `json:"logpoints"`
}

var ScreencastStart = define[ScreencastStartArgs](devtoolsFamily, Action{
	Name: "screencast_start", Class: Adjusts, NeedsWorker: true,
	Summary: "Start recording a video of the tab.",
	Params:  []Param{of(OutputFile, "filePath", "Where to save it (.mp4)"), page},
	Example: `{"filePath":"./flow.mp4"}`,
	rule:    savesAs(".mp4"),
})

type ScreencastStartArgs struct {
	FilePath string `json:"filePath"`
}

var ScreencastStop = define[None](devtoolsFamily, Action{
	Name: "screencast_stop", Class: Adjusts, NeedsWorker: true,
	Summary: "Stop the video and save it.",
	Params:  []Param{page},
	Example: `{}`,
})

var StartTrace = define[StartTraceArgs](devtoolsFamily, Action{
	Name: "performance_start_trace", Class: Writes, NeedsWorker: true,
	Summary: "Record a performance trace; by default, of a reload.",
	Params: []Param{
		flag("reload", "Reload the page first; default: true"),
		flag("autoStop", "Stop after 5 s and report; default: true"),
		flag("ignoreCache", "Reload without the cache"),
		traceFile, page,
	},
	Example: `{}`,
})

type StartTraceArgs struct {
	Reload      *bool  `json:"reload,omitempty"`
	AutoStop    *bool  `json:"autoStop,omitempty"`
	IgnoreCache bool   `json:"ignoreCache,omitempty"`
	FilePath    string `json:"filePath,omitempty"`
}

var StopTrace = define[StopTraceArgs](devtoolsFamily, Action{
	Name: "performance_stop_trace", Class: Adjusts, NeedsWorker: true,
	Summary: "Stop the trace and report its metrics and insights.",
	Params:  []Param{traceFile, page},
	Example: `{}`,
})

type StopTraceArgs struct {
	FilePath string `json:"filePath,omitempty"`
}

var AnalyzeInsight = define[AnalyzeInsightArgs](devtoolsFamily, Action{
	Name: "performance_analyze_insight", Class: Reads, NeedsWorker: true,
	Summary: "Explain one insight of the last trace.",
	Params: []Param{
		str("insightSetId", "From the trace's report").required(),
		str("insightName", "From the trace's report").required(),
		page,
	},
	Example: `{"insightSetId":"NAVIGATION_0","insightName":"LCPBreakdown"}`,
})

type AnalyzeInsightArgs struct {
	InsightSetID string `json:"insightSetId"`
	InsightName  string `json:"insightName"`
}

var LighthouseAudit = define[LighthouseAuditArgs](devtoolsFamily, Action{
	Name: "lighthouse_audit", Class: Writes, NeedsWorker: true,
	Summary: "Audit accessibility, SEO and best practices with Lighthouse.",
	Params: []Param{
		enum("mode", "navigation (default) reloads the page; snapshot audits it as it is", "navigation", "snapshot"),
		enum("device", "Default: desktop", "desktop", "mobile"),
		of(OutputDir, "outputDirPath", "Where to save the reports"),
		page,
	},
	Example: `{"mode":"snapshot"}`,
})

type LighthouseAuditArgs struct {
	Mode          string `json:"mode,omitempty"`
	Device        string `json:"device,omitempty"`
	OutputDirPath string `json:"outputDirPath"`
}

var TakeHeapSnapshot = define[TakeHeapSnapshotArgs](devtoolsFamily, Action{
	Name: "take_heapsnapshot", Class: Reads, NeedsWorker: true,
	Summary: "Save the page's JavaScript heap to a file.",
	Params:  []Param{of(OutputFile, "filePath", "Where to save it (.heapsnapshot)").required(), page},
	Example: `{"filePath":"./page.heapsnapshot"}`,
	rule:    savesAs(".heapsnapshot"),
})

type TakeHeapSnapshotArgs struct {
	FilePath string `json:"filePath"`
}
