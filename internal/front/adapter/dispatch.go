package adapter

import (
	"maps"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

func badDispatch(format string, args ...any) error {
	return fault.New(fault.InvalidArguments, format, args...).
		Advise(`Call it like {"action":"navigate_page","args":{"url":"https://example.com"}}.`)
}

// parseDispatch checks every step, so that none runs unless all can.
func parseDispatch(arguments any) ([]step, error) {
	fields, _ := action.Unquote(arguments).(map[string]any)
	given := action.Unquote(fields["steps"])
	items, isList := given.([]any)
	if given == nil || given == "" || isList && len(items) == 0 && fields["action"] != nil {
		delete(fields, "steps")
		return parseStep(fields)
	}
	if !isList {
		items = []any{given}
	}
	switch name, _ := fields["action"].(string); {
	case name != "":
		return nil, badDispatch("give action or steps, not both")
	case len(items) == 0:
		return nil, badDispatch("steps is empty")
	}
	for name, value := range fields {
		if args, _ := value.(map[string]any); name != "steps" && value != nil && value != "" && (args == nil || len(args) > 0) {
			return nil, badDispatch("%s does not belong beside steps", text.Quote(name, 80))
		}
	}
	var steps []step
	for i, item := range items {
		parsed, err := parseStep(item)
		if err != nil {
			return nil, fault.From(err).At("step %d of %d, so none ran", i+1, len(items))
		}
		if steps = append(steps, parsed...); len(steps) > ipc.MaxSteps {
			return nil, fault.New(fault.InputTooLarge, "a call has at most %d steps, and one that loads a page to read it counts as two", ipc.MaxSteps).
				Advise("Split them into several calls.")
		}
	}
	return steps, nil
}

func parseStep(arguments any) ([]step, error) {
	fields, ok := action.Unquote(arguments).(map[string]any)
	if !ok || fields == nil {
		return nil, badDispatch("dispatch takes a JSON object")
	}
	name, ok := fields["action"].(string)
	if !ok {
		return nil, badDispatch("dispatch needs action, the name of an action, or steps")
	}
	act, err := action.Find(name)
	if err != nil {
		return nil, err
	}
	given := fields["args"]
	delete(fields, "action")
	delete(fields, "args")
	for _, extra := range slices.Sorted(maps.Keys(fields)) {
		if !act.Takes(extra) && (extra != "url" || !slices.Contains(readers, act)) {
			names := append(slices.Sorted(maps.Keys(act.Schema().Properties)), "args")
			return nil, act.Misuse(action.Unknown("", extra, names))
		}
		if given != nil {
			return nil, badDispatch("%s belongs inside args", extra)
		}
	}
	if len(fields) > 0 {
		given = fields // the model left out the args around them
	}
	if fields, _ := action.Unquote(given).(map[string]any); slices.Contains(readers, act) && fields != nil {
		return loadAndRead(act, fields)
	}
	args, err := act.Check(given)
	return []step{{action: act, args: args}}, err
}

// readers take a url to load first. Their direct tools do not, since a client may allow those and refuse navigate_page.
var readers = []*action.Action{action.TakeSnapshot.Action, action.ReadPage.Action, action.ReadTable.Action, action.TakeScreenshot.Action}

func loadAndRead(reader *action.Action, fields map[string]any) ([]step, error) {
	url := fields["url"]
	delete(fields, "url")
	args, err := reader.Check(fields)
	read := step{action: reader, args: args}
	if err != nil || url == nil || url == "" || args.String("cursor") != "" { // a cursor goes on with what was read
		return []step{read}, err
	}
	args, err = action.NavigatePage.Check(map[string]any{"url": url, "page": args["page"]})
	return []step{{action: action.NavigatePage.Action, args: args, leads: true}, read}, err
}
