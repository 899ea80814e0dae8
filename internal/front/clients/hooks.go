package clients

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
)

// hooks is the path of Claude Code's settings.json. Our hooks there tell the adapter which subagent makes each call, and
// when one ends. They run no program and return no decision: they call a tool that the adapter does not list.
type hooks string

const hookTool = "agent_event"

// hookGroups are what each event gets. A subagent that its parent stops has no SubagentStop.
var hookGroups = []struct{ event, group string }{
	{"SubagentStop", hookGroup("*", `"event": "end", "agent": "${agent_id}"`)},
	{"PostToolUse", hookGroup("TaskStop", `"event": "end", "agent": "${tool_input.task_id}"`)},
	{"PreToolUse", hookGroup("mcp__"+server+"__.*", `"event": "call", "agent": "${agent_id}", "call": "${tool_use_id}"`)},
}

func hookGroup(matcher, input string) string {
	const group = `{"matcher": %q, "hooks": [{"type": "mcp_tool", "server": %q, "tool": %q, "input": {%s}}]}`
	return fmt.Sprintf(group, matcher, server, hookTool, input)
}

// add sets up the hooks that are missing, and returns what there is to say of that.
func (h hooks) add() (said string, err error) {
	err = h.edit(func(root *hujson.Object) error {
		events, err := ensure[hujson.Object](root, "hooks")
		if err != nil {
			return err
		}
		for _, wanted := range hookGroups {
			groups, err := ensure[hujson.Array](events, wanted.event)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(groups.Elements, hasOurHook) {
				continue
			}
			group, _ := hujson.Parse([]byte(wanted.group)) // a constant
			jsonc.Prepend(groups, group.Value)
			said = fmt.Sprintf("\nAdded hooks to %s, which give each subagent its own tabs. They approve nothing.", h)
		}
		if off, _ := jsonc.Get(root, "disableAllHooks").(hujson.Literal); off.Bool() {
			said += fmt.Sprintf("\nSubagents will share their tabs until you take disableAllHooks out of %s.", h)
		}
		return nil
	})
	return said, err
}

// remove takes out our hooks, and the lists that held nothing else.
func (h hooks) remove() (said string, err error) {
	err = h.edit(func(root *hujson.Object) error {
		events, ok := jsonc.Get(root, "hooks").(*hujson.Object)
		if !ok {
			return nil
		}
		for _, wanted := range hookGroups {
			groups, ok := jsonc.Get(events, wanted.event).(*hujson.Array)
			if !ok || !slices.ContainsFunc(groups.Elements, hasOurHook) {
				continue
			}
			removeOurHooks(groups)
			if len(groups.Elements) == 0 {
				jsonc.Delete(events, wanted.event)
			}
			said = fmt.Sprintf("\nRemoved its hooks from %s.", h)
		}
		if said != "" && len(events.Members) == 0 {
			jsonc.Delete(root, "hooks")
		}
		return nil
	})
	return said, err
}

// edit refuses a file that gives a key twice, where it is unclear which one to change.
func (h hooks) edit(change func(root *hujson.Object) error) error {
	data, err := os.ReadFile(string(h))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		_, err = jsonc.Members(data)
	}
	if err == nil {
		err = jsonc.Edit(string(h), change)
	}
	return file{path: string(h)}.failure(err)
}

// ensure returns the object or list under a key, which it adds if that is missing or null.
func ensure[T any, P interface {
	*T
	hujson.ValueTrimmed
}](object *hujson.Object, key string) (P, error) {
	value := jsonc.Get(object, key)
	if value == nil || value.Kind() == 'n' {
		value = P(new(T))
		jsonc.Set(object, key, value)
	}
	found, ok := value.(P)
	if !ok {
		return nil, fmt.Errorf("its %q is not as Claude Code documents it", key)
	}
	return found, nil
}

func removeOurHooks(groups *hujson.Array) {
	for i, group := range slices.Backward(groups.Elements) {
		if !hasOurHook(group) {
			continue
		}
		list := hooksOf(group)
		for j, hook := range slices.Backward(list.Elements) {
			if isOurHook(hook) {
				jsonc.Remove(list, j)
			}
		}
		if len(list.Elements) == 0 {
			jsonc.Remove(groups, i)
		}
	}
}

func hooksOf(group hujson.Value) *hujson.Array {
	if object, ok := group.Value.(*hujson.Object); ok {
		if list, ok := jsonc.Get(object, "hooks").(*hujson.Array); ok {
			return list
		}
	}
	return new(hujson.Array)
}

func hasOurHook(group hujson.Value) bool {
	return slices.ContainsFunc(hooksOf(group).Elements, isOurHook)
}

// isOurHook goes by meaning, since Claude Code rewrites the file in its own layout.
func isOurHook(value hujson.Value) bool {
	value = value.Clone()
	value.Standardize()
	var hook struct{ Server, Tool string }
	_ = json.Unmarshal(value.Pack(), &hook) // what is not understood is not ours
	return hook.Server == server && hook.Tool == hookTool
}
