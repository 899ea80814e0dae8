package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// form is an action as a command line has it.
type form struct {
	*action.Action
	operands []action.Param
	// target is the parameter whose fields are flags too, such as --role, or the zero value.
	target action.Param
}

func formOf(a *action.Action) form {
	f := form{Action: a}
	for _, p := range a.Params {
		if p.Name == "target" {
			f.target = p
		}
		if p.Required && a.Operands == nil || slices.Contains(a.Operands, p.Name) {
			f.operands = append(f.operands, p)
		}
	}
	return f
}

var capital = regexp.MustCompile(`[a-z][A-Z]`)

// flagName turns filePath into file-path, and from_uid into from-uid.
func flagName(param string) string {
	parted := capital.ReplaceAllStringFunc(param, func(pair string) string { return pair[:1] + "-" + pair[1:] })
	return strings.ToLower(strings.ReplaceAll(parted, "_", "-"))
}

// usage returns the command with its operands.
func (f form) usage() string {
	words := []string{f.Command()}
	for _, p := range f.operands {
		word := strings.ToUpper(strings.Replace(flagName(p.Name), "uid", "element", 1))
		if p.Type == action.Array {
			word += "..."
		}
		if !p.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// example is the action's, as a command.
func (f form) example() string {
	var given map[string]any
	_ = json.Unmarshal([]byte(f.Example), &given) // a test reads each
	written := func(value any) string {
		if list, ok := value.([]any); ok && len(list) == 1 {
			value = list[0]
		}
		if s, ok := value.(string); ok {
			return s
		}
		return text.Marshal(value)
	}
	words := []string{"opencode-browser", f.Command()}
	for _, p := range f.operands {
		if given[p.Name] == nil {
			break
		}
		words = append(words, written(given[p.Name]))
		delete(given, p.Name)
	}
	for _, p := range f.Params {
		if value := given[p.Name]; value == true {
			words = append(words, "--"+flagName(p.Name))
		} else if value != nil {
			words = append(words, "--"+flagName(p.Name), written(value))
		}
	}
	for i, word := range words {
		if words[i] = shellquote.Join(word); words[i] != word && !strings.Contains(word, "'") {
			words[i] = "'" + word + "'" // which reads better than its backslashes
		}
	}
	return strings.Join(words, " ")
}

// declare gives each parameter a flag. The action's own check reads their values, so all but the switches are strings here.
func (f form) declare(flags *pflag.FlagSet) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { return pflag.NormalizedName(flagName(name)) })
	flags.SortFlags = false
	for _, p := range slices.Concat(f.Params, f.target.Fields) {
		switch doc := docOf(p); p.Type {
		case action.Boolean:
			flags.Bool(p.Name, false, doc)
		case action.Array:
			flags.StringArray(p.Name, nil, doc)
		default:
			flags.String(p.Name, "", doc)
		}
		for _, value := range switchesOf(p) {
			if flags.Lookup(value) == nil {
				flags.Bool(value, false, "The same as --"+flagName(p.Name)+" "+value)
			}
		}
	}
}

func switchesOf(p action.Param) []string {
	if p.Switches {
		return p.Enum
	}
	return nil
}

// docOf names the kind of value in backquotes, where pflag looks for that.
func docOf(p action.Param) string {
	doc, item := strings.ReplaceAll(p.Doc, "`", "'"), cmp.Or(p.Item, &p)
	switch {
	case p.Type == action.Boolean:
		return doc
	case item.Enum != nil:
		return doc + " (`one` of " + strings.Join(item.Enum, ", ") + ")"
	case item.Type == action.Object && p.StandsFor == "", p.Kind == action.JSONText:
		return doc + " (`JSON`)"
	case item.Range != nil:
		return doc + " (a `number`)"
	}
	return doc
}

// arguments returns those that some flags and operands give, for the action to check.
func (f form) arguments(flags *pflag.FlagSet, operands []string) (map[string]any, error) {
	given, described := valuesOf(flags, f.Params), valuesOf(flags, f.target.Fields)
	for _, p := range f.Params { // as in goto back
		if len(operands) == 1 && given[p.Name] == nil && slices.Contains(switchesOf(p), operands[0]) {
			given[p.Name], operands = operands[0], nil
		}
	}
	open := slices.DeleteFunc(slices.Clone(f.operands), func(p action.Param) bool {
		return slices.ContainsFunc(f.Params, func(other action.Param) bool {
			return given[other.Name] != nil && slices.Contains([]string{other.Name, other.StandsFor, other.Replaces}, p.Name)
		})
	})
	if len(described) > 0 && len(operands) < len(open) && open[0].Name == f.target.StandsFor { // the flags alone say which
		open = open[1:]
	}
	for i := 0; i < len(operands); i++ {
		switch {
		case i == len(open):
			return nil, fmt.Errorf("%s is one operand too many; it may need a flag, or quotes if it is part of a text", text.Quote(operands[i], 80))
		case open[i].Type == action.Array:
			given[open[i].Name], operands = listOf(open[i], operands[i:]), nil
		case open[i].Name == f.target.StandsFor && len(described) > 0:
			described["name"] = operands[i]
		default:
			given[f.takerOf(open[i])] = operands[i]
		}
	}
	if len(described) > 0 && given[f.target.Name] != nil {
		return nil, errors.New("give --target, or else flags such as --role, and not both")
	} else if len(described) > 0 {
		given[f.target.Name] = described
	}
	return given, nil
}

// takerOf returns the name under which an operand goes. An element's target takes both a uid and a name.
func (f form) takerOf(operand action.Param) string {
	for _, p := range f.Params {
		if p.StandsFor == operand.Name {
			return p.Name
		}
	}
	return operand.Name
}

func valuesOf(flags *pflag.FlagSet, params []action.Param) map[string]any {
	given := map[string]any{}
	for _, p := range params {
		if flag := flags.Lookup(p.Name); flag.Changed && p.Type == action.Array {
			given[p.Name] = listOf(p, flag.Value.(pflag.SliceValue).GetSlice())
		} else if flag.Changed {
			given[p.Name] = flag.Value.String()
		}
		for _, value := range switchesOf(p) {
			if flags.Lookup(value).Value.String() == "true" {
				given[p.Name] = value
			}
		}
	}
	return given
}

// listOf takes a list in JSON too, and one with commas if no item can hold a comma. A list of pairs has their halves in turn.
func listOf(p action.Param, items []string) any {
	if p.Item.Pairs && len(items)%2 == 0 && !strings.HasPrefix(items[0], "{") && !strings.HasPrefix(items[0], "[") {
		return slices.Collect(slices.Chunk(items, 2))
	}
	if joined := strings.Join(items, ","); (p.Item.Enum != nil || p.Item.Range != nil) && !strings.HasPrefix(joined, "[") {
		return strings.Split(joined, ",")
	} else if len(items) == 1 {
		return items[0]
	}
	return items
}
