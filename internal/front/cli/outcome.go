package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// The exit statuses of an action's command, beside 0, 1 and [command.Misused].
const (
	notThere command.Exit = 3 + iota
	refused
	amiss
	cutShort
)

// statusOf returns nil only for an action that did what was asked, and whose reply is whole.
func (f form) statusOf(response ipc.Response) error {
	switch failure := response.Error; {
	case failure == nil && response.Amiss:
		return amiss
	case failure == nil && response.Cut:
		return cutShort
	case failure == nil:
		return nil
	case failure.Code == fault.TargetNotFound, failure.Code == fault.Timeout && f.Action == action.WaitFor.Action:
		return notThere // any other timeout may have taken effect, so a script must not take it as a cue to try again
	case failure.Code == fault.InvalidArguments:
		return command.Exit(command.Misused)
	case strings.HasSuffix(string(failure.Code), "_DENIED"):
		return refused
	}
	return command.ErrReported
}

var (
	jsonCursor  = regexp.MustCompile(`(?m)^(\[Cut, \d+ bytes short; go on with )\{"cursor":"([\w.]+)"\}\]$`)
	jsonExample = regexp.MustCompile(`Example: \{.*`)
)

// reword gives the advice of a response in the terms of the command line.
func (f form) reword(response ipc.Response) ipc.Response {
	if response.Cut {
		advice := "${1}--cursor $2]"
		if slices.ContainsFunc(f.Params, func(p action.Param) bool { return p.Kind == action.OutputFile }) {
			advice = "${1}--cursor $2, or save all of it with --file-path]"
		}
		response.Text = jsonCursor.ReplaceAllString(response.Text, advice)
	}
	if failure := response.Error; failure != nil {
		hint := jsonExample.ReplaceAllLiteralString(failure.Hint, "Example: "+f.example())
		response.Error = failure.Advise("%s", strings.ReplaceAll(hint, `"overwrite":true`, "--overwrite"))
	}
	return response
}
