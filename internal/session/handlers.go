package session

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

// runner does an action and returns what to say of it.
type runner func(*call, context.Context) (string, error)

// handler is how one action runs.
type handler struct {
	run runner
	// urgent actions need no worker, and overtake a call that is stuck.
	urgent bool
	// paged output is continued with a cursor if it is cut. Any other goes to a file.
	paged bool
	// quoted output has the page's own lines in it.
	quoted bool
}

// The broker does the everyday actions itself, in a tenth of the worker's time.
var handlers = map[string]handler{
	"list_pages":     {run: (*call).listPages, urgent: true},
	"close_page":     {run: (*call).closePage, urgent: true},
	"handle_dialog":  {run: (*call).handleDialog, urgent: true},
	"select_page":    {run: (*call).selectPage},
	"new_page":       {run: (*call).newPage},
	"navigate_page":  {run: (*call).navigatePage},
	"request_user":   {run: (*call).requestUser},
	"list_downloads": {run: (*call).listDownloads},

	"take_snapshot":   {run: inTab((*call).takeSnapshot), paged: true},
	"read_page":       {run: inTab((*call).readPage), paged: true, quoted: true},
	"wait_for":        {run: inTab((*call).waitFor)},
	"save_pdf":        {run: inTab((*call).savePDF)},
	"evaluate_script": {run: (*call).evaluateScript},

	"click":       {run: input(thorough, (*call).click)},
	"click_at":    {run: input(thorough, (*call).clickAt)},
	"hover":       {run: input(thorough, (*call).hover)},
	"drag":        {run: input(thorough, (*call).drag)},
	"scroll":      {run: input(thorough, (*call).scroll)},
	"press_key":   {run: input(thorough, (*call).pressKey)},
	"type_text":   {run: input(thorough, (*call).typeText)},
	"upload_file": {run: input(thorough, (*call).uploadFile)},
	"fill":        {run: input(brief, (*call).fill)},
	"fill_form":   {run: input(brief, (*call).fillForm)},

	"emulate":                 {run: (*call).emulate},
	"resize_page":             {run: (*call).resizePage},
	"take_screenshot":         {run: (*call).takeScreenshot},
	"screencast_start":        {run: (*call).screencastStart},
	"get_network_request":     {run: staged((*call).relay), quoted: true},
	"performance_start_trace": {run: staged(tracing((*call).relay)), quoted: true},
	"performance_stop_trace":  {run: staged((*call).relay), quoted: true},
	"lighthouse_audit":        {run: tracing((*call).lighthouseAudit), quoted: true},
}

// handlerOf relays to the worker an action that has no handler of its own.
func handlerOf(a *action.Action) handler {
	if h, ok := handlers[a.Name]; ok {
		return h
	}
	return handler{run: (*call).relay, quoted: true}
}
