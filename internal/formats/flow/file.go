package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

const version = 1

// jsonVariable starts the name of each variable that stands for a rule's json.
const jsonVariable = "FLOW_JSON"

// JSON writes the flow as a file for [Read], a step to a line.
func (f Flow) JSON() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "{\n  \"version\": %d,\n", version)
	if f.Notes != nil {
		fmt.Fprintf(&b, "  \"notes\": %s,\n", text.Marshal(f.Notes))
	}
	var lines []string
	for _, s := range f.Steps {
		args := maps.Clone(s.Args)
		if f.tabs > 1 && s.Tab != 0 && s.Action.Takes("page") && f.hasTab(len(lines)) {
			args["page"] = fmt.Sprint("t", s.Tab)
		}
		if rules, ok := args["rules"].([]any); ok {
			args["rules"] = plainRules(rules)
		}
		lines = append(lines, fmt.Sprintf(`    {"action": %q, "args": %s}`, s.Action.Name, text.Marshal(args)))
	}
	fmt.Fprintf(&b, "  \"steps\": [\n%s\n  ]\n}\n", strings.Join(lines, ",\n"))
	return b.Bytes()
}

// hasTab reports whether one of the first n steps has opened a tab.
func (f Flow) hasTab(n int) bool { return slices.ContainsFunc(f.Steps[:n], Step.starts) }

// plainRules writes their JSON as JSON, and not as strings.
func plainRules(rules []any) (plain []any) {
	plain = []any{}
	for _, rule := range rules {
		copied := maps.Clone(rule.(action.Args))
		for _, key := range []string{"json", "headers"} {
			if written := copied.String(key); strings.HasPrefix(written, "{") || strings.HasPrefix(written, "[") {
				copied[key] = json.RawMessage(written)
			}
		}
		plain = append(plain, copied)
	}
	return plain
}

// Call is a step of a file, checked and ready to run.
type Call struct {
	Line   int
	Action *action.Action
	Args   action.Args
	// Written is its arguments as the file has them, with no variable's value.
	Written string
}

// Setting is what a replay is given from outside.
type Setting struct {
	// Path is the file's. Those in it start at its directory.
	Path string
	// Base, if set, stands for the origin that the flow starts at.
	Base      string
	LookupEnv func(string) (string, bool)
}

// Read checks a whole file. Its errors name the line.
func Read(data []byte, in Setting) ([]Call, error) {
	refuse := func(line int, problem any) error {
		return fault.New(fault.InvalidArguments, "%s:%d: %v", in.Path, line, problem).
			Advise(`A flow is {"version": 1, "steps": [{"action": "navigate_page", "args": {"url": "http://localhost:3000"}}]}.`)
	}
	members, err := jsonc.Members(data)
	if err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "line %d", &line)
		return nil, refuse(line, err)
	}
	for _, m := range members {
		if number := strings.TrimSuffix(strings.Trim(string(m.Value), `"`), ".0"); m.Key == "version" && number != fmt.Sprint(version) {
			return nil, refuse(m.Line, fmt.Sprintf("its version is %s, and this release reads %d", text.Line(number, 20), version))
		} else if keys := []string{"version", "steps", "notes", "$schema"}; !slices.Contains(keys, m.Key) {
			return nil, refuse(m.Line, action.Unknown("", m.Key, keys))
		}
	}
	var calls []Call
	for i, item := range jsonc.Items(data, "steps") {
		call, err := in.callIn(item.Value)
		if coded, ok := errors.AsType[*fault.Error](err); ok {
			return nil, coded.At("%s:%d: step %d", in.Path, item.Line, i+1)
		} else if err != nil {
			return nil, refuse(item.Line, fmt.Sprintf("step %d: %v", i+1, err))
		}
		call.Line = item.Line
		calls = append(calls, call)
	}
	if calls == nil {
		return nil, refuse(1, "it has no list of steps, or an empty one")
	}
	in.rebase(calls)
	return calls, nil
}

func (in Setting) callIn(data []byte) (c Call, err error) {
	decoded, _ := action.Decode(data) // it has been parsed
	step, _ := decoded.(map[string]any)
	name, _ := step["action"].(string)
	for key := range step {
		if key != "action" && key != "args" {
			return c, fmt.Errorf(`%s is neither "action" nor "args"`, text.Quote(key, 60))
		}
	}
	if name == "" {
		return c, errors.New(`it is not an object with an "action"`)
	} else if c.Action, err = action.Find(name); err != nil {
		return c, err
	}
	if step["args"] != nil {
		c.Written = text.Marshal(step["args"])
	}
	given, err := in.fill(step["args"])
	if err == nil {
		c.Args, err = c.Action.Check(given)
	}
	if err != nil {
		return c, err
	}
	c.Args, err = c.Action.Rewrite(c.Args, func(kind action.Kind, value string) (string, error) {
		switch {
		case kind == action.ElementRef:
			return "", fmt.Errorf("%s is a uid, which lasts only for one session; give a target", value)
		case (kind == action.InputFile || kind == action.OutputFile || kind == action.OutputDir) && !filepath.IsAbs(value):
			return filepath.Abs(filepath.Join(filepath.Dir(in.Path), value))
		}
		return value, nil
	})
	return c, err
}

// fill puts in the values of variables. What a mock answers is data, unless it is a [jsonVariable].
func (in Setting) fill(value any) (_ any, err error) {
	switch value := value.(type) {
	case map[string]any:
		if name, ok := value["variable"].(string); ok && len(value) == 1 {
			if set, ok := in.LookupEnv(name); ok {
				return set, nil
			}
			return nil, fault.New(fault.InvalidArguments, "the variable %s is not set", text.Line(name, 60)).Advise("Set it in the environment.")
		}
		for key := range value {
			inner, _ := value[key].(map[string]any)
			if name, _ := inner["variable"].(string); err == nil && (key != "json" || strings.HasPrefix(name, jsonVariable)) {
				value[key], err = in.fill(value[key])
			}
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = in.fill(value[i])
		}
	}
	return value, err
}

// rebase moves the addresses at the flow's first origin, and gives the first a site if it has none.
func (in Setting) rebase(calls []Call) {
	if in.Base == "" {
		return
	}
	var from string
	var move func(args action.Args, key string, loads bool)
	move = func(args action.Args, key string, loads bool) {
		address := args.String(key)
		if rest, ok := text.CutOrigin(address, from); ok {
			args[key] = strings.TrimSuffix(in.Base, "/") + rest
		} else if loads && strings.HasPrefix(address, "/") {
			args[key] = strings.TrimSuffix(in.Base, "/") + address
		}
		if moved, ok := args["rebase"].(action.Args); ok {
			move(moved, "to", false)
		} else if args.Has("har") && from != "" {
			args["rebase"] = action.Args{"from": from, "to": in.Base}
		}
		rules, _ := args["rules"].([]any)
		for _, rule := range rules {
			move(rule.(action.Args), "url", false)
		}
	}
	loads := func(c Call) bool { return Step{Action: c.Action, Args: c.Args}.starts() }
	for _, c := range calls {
		if loads(c) && from == "" {
			from = originOf(c.Args.String("url"))
		}
	}
	for _, c := range calls {
		move(c.Args, "url", loads(c))
	}
}

// originOf returns "" unless the address is a web page's.
func originOf(address string) string {
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return ""
}
