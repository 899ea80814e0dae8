package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Decode reads one JSON value for [Action.Check]. Numbers keep their spelling,
// since one may turn out to be text. No input is null.
func Decode(data []byte) (any, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first JSON value")
	}
	return value, nil
}

// Parse finds an action and checks its arguments, given as JSON.
func Parse(name string, arguments []byte) (*Action, Args, error) {
	a, err := Find(name)
	if err != nil {
		return nil, nil, err
	}
	value, err := Decode(arguments)
	if err != nil {
		return nil, nil, a.Misuse("the arguments are not JSON" + wherever(err))
	}
	args, err := a.Check(value)
	return a, args, err
}

func wherever(err error) string {
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf(", from byte %d on", broken.Offset)
	}
	return ", or not one whole value"
}

// Check validates decoded arguments. A near miss that has only one reading, such
// as "5" for 5 or one value for a list, is put right; text is never reinterpreted.
func (a *Action) Check(value any) (Args, error) {
	if value == nil || value == "" {
		value = map[string]any{}
	}
	if given, ok := Unquote(value).(map[string]any); ok {
		value = a.understood(given)
	}
	checked, err := a.object().coerce(value, "")
	args, _ := checked.(Args)
	if err == nil && a.rule != nil {
		if problem := a.rule(args); problem != "" {
			err = errors.New(problem)
		}
	}
	if err != nil {
		return nil, a.Misuse(err)
	}
	return args, nil
}

// understood returns the arguments without one that is ignored, and with a root that was given as other actions take an element.
func (a *Action) understood(given map[string]any) map[string]any {
	given = maps.Clone(given)
	if a.ignores != "" {
		delete(given, a.ignores)
	}
	for _, name := range []string{"target", "uid"} {
		if a.Takes("root") && root.omitted(given["root"]) && given[name] != nil {
			given["root"] = given[name]
			delete(given, name)
		}
	}
	return given
}

// coerce returns value in the form that p describes. path names it in errors.
func (p Param) coerce(value any, path string) (any, error) {
	if p.Kind == JSONValue {
		if written, ok := value.(string); ok && json.Valid([]byte(written)) {
			return written, nil
		}
		return text.Marshal(value), nil
	}
	if items, ok := value.([]any); ok && len(items) == 1 && p.Type != Array {
		value = items[0]
	} else if ok && len(items) == 2 && p.Pairs {
		name := "value"
		if _, several := items[1].([]any); several {
			name = "values"
		}
		value = map[string]any{"target": items[0], name: items[1]}
	}
	if s, ok := value.(string); ok && p.Name == root.Name && !elementPattern.MatchString(strings.TrimSpace(s)) && !json.Valid([]byte(s)) {
		value = map[string]any{"selector": s}
	}
	if _, isObject := Unquote(value).(map[string]any); p.StandsFor != "" || p.Kind == ElementRef && (isObject || p.Type == Object) {
		return coerceTarget(value, path)
	}
	var result any
	var ok bool
	switch p.Type {
	case Object:
		if fields, ok := Unquote(value).(map[string]any); ok {
			return p.coerceFields(fields, path)
		}
	case Array:
		return p.coerceItems(value, path)
	case String:
		result, ok = p.asString(value)
	case Boolean:
		result, ok = asBool(value)
	case Number, Integer:
		result, ok = p.asNumber(value)
	}
	if !ok {
		if _, isList := value.([]any); isList && p.Name == "value" {
			return nil, fmt.Errorf("%s is one text; give several as values", path)
		}
		given, _ := json.Marshal(value)
		return nil, fmt.Errorf("%s must be %s, not %s", cmp.Or(path, "args"), p.expectation(), text.Line(string(given), 80))
	}
	return result, nil
}

// maxWithin is deeper than any page needs. Each level is a search of its own.
const maxWithin = 4

// coerceTarget takes a uid or a name for a target too.
func coerceTarget(value any, path string) (any, error) {
	if strings.Count(path, ".within") > maxWithin {
		return nil, fmt.Errorf("a target may be within at most %d others", maxWithin)
	}
	if fields, ok := Unquote(value).(map[string]any); ok && len(fields) == 1 && fields["uid"] != nil {
		return uid.coerce(fields["uid"], path+".uid")
	} else if _, quoted := value.(string); ok || !quoted {
		value = Unquote(value)
	} else if inner, ok := Unquote(value).(string); ok {
		value = inner
	}
	if s, ok := value.(string); ok {
		if uid, ok := numbered("e", elementPattern, s); ok && strings.Contains(s, "e") {
			return uid, nil
		}
		value = map[string]any{"name": s}
	}
	checked, err := Param{Type: Object, Fields: targetFields}.coerce(value, path)
	if t, _ := checked.(Args); err == nil && strings.TrimSpace(t.String("role")+t.String("name")+t.String("selector")+t.String("testId")) == "" {
		return nil, fmt.Errorf("%s needs a role or a name, or else a selector or a testId", path)
	}
	return checked, err
}

// Unquote returns the JSON value that a string holds, or else value itself.
func Unquote(value any) any {
	if s, ok := value.(string); ok {
		if inner, err := Decode([]byte(s)); err == nil && inner != nil {
			return inner
		}
	}
	return value
}

func (p Param) coerceFields(given map[string]any, path string) (any, error) {
	if path != "" {
		path += "."
	}
	names := make([]string, len(p.Fields))
	for i, field := range p.Fields {
		names[i] = field.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, Unknown(path, name, names)
		}
	}
	args, filledBy := Args{}, map[string]string{}
	for _, field := range p.Fields {
		value := given[field.Name]
		if field.omitted(value) {
			continue
		}
		// Of rivals, an empty one yields: some models fill in every argument.
		role := cmp.Or(field.StandsFor, field.Replaces, field.Name)
		if rival := filledBy[role]; rival != "" && isEmpty(value) {
			continue
		} else if rival != "" && !isEmpty(given[rival]) {
			return nil, fmt.Errorf("give %s%s or %s, not both", path, rival, field.Name)
		}
		delete(args, filledBy[role])
		filledBy[role] = field.Name
		var err error
		if args[cmp.Or(field.StandsFor, field.Name)], err = field.coerce(value, path+field.Name); err != nil {
			return nil, err
		}
	}
	for _, field := range p.Fields {
		if field.Required && filledBy[field.Name] == "" {
			return nil, fmt.Errorf("%s%s is required", path, strings.Join(p.namesFor(field), " or "))
		}
	}
	return args, nil
}

// omitted reports whether a value stands for "not given".
func (p Param) omitted(value any) bool {
	return value == nil || value == "" && (!p.Required || p.Kind == ElementRef) && !p.takesEmpty() || p.NonEmpty && !p.Required && isEmpty(value)
}

func isEmpty(value any) bool {
	items, isList := value.([]any)
	return value == "" || isList && len(items) == 0
}

// namesFor returns a field's name, and those that may be given in its place.
func (p Param) namesFor(field Param) []string {
	names := []string{field.Name}
	for _, other := range p.Fields {
		if other.StandsFor == field.Name || other.Replaces == field.Name {
			names = append(names, other.Name)
		}
	}
	return names
}

// Unknown describes an argument that does not exist and suggests one that does.
func Unknown(path, name string, names []string) error {
	fix := "it takes " + cmp.Or(strings.Join(names, ", "), "none")
	if slices.Contains(names, "target") && slices.ContainsFunc(targetFields, func(p Param) bool { return p.Name == name }) {
		fix = fmt.Sprintf(`it goes inside target, as "target":{%q:…}`, name)
	} else if slices.Contains(names, otherNames[name]) {
		fix = "did you mean " + otherNames[name] + "?"
	} else if nearest := text.Nearest(name, names); nearest != "" {
		fix = "did you mean " + nearest + "?"
	}
	return fmt.Errorf("there is no argument %s; %s", text.Quote(path+name, 80), fix)
}

// otherNames are what other browser tools call our arguments.
var otherNames = map[string]string{
	"ref": "uid", "element": "uid", "text": "value", "fields": "elements", "script": "function", "expression": "function",
	"code": "function", "css": "selector", "label": "name", "index": "nth", "doubleClick": "dblClick",
}

// takesEmpty reports whether "" is a value. Elsewhere models use it for "not given".
func (p Param) takesEmpty() bool {
	return p.Type == String && p.Enum == nil && (p.Kind == Text || p.Kind == JSONText)
}

func (p Param) coerceItems(value any, path string) (any, error) {
	items, isList := Unquote(value).([]any)
	if _, quoted := value.(string); quoted && p.Item.takesEmpty() {
		// "[1]" is something a page might say, and `["a"]` hardly is.
		isList = isList && !slices.ContainsFunc(items, func(item any) bool { _, ok := item.(string); return !ok })
		isList = isList && (len(items) > 0 || !p.NonEmpty)
	}
	if !isList {
		items = []any{value}
	}
	if len(items) == 0 && p.NonEmpty {
		return nil, fmt.Errorf("%s must not be empty", path)
	}
	checked := make([]any, len(items))
	for i, item := range items {
		var err error
		if checked[i], err = p.Item.coerce(item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return nil, err
		}
	}
	return checked, nil
}

var (
	pagePattern    = regexp.MustCompile(`^(?i)t?([0-9]{1,9})$`)
	elementPattern = regexp.MustCompile(`^(?i)[\[@]?e?([0-9]{1,15})]?$`)
)

func (p Param) asString(value any) (string, bool) {
	var s string
	switch value := value.(type) {
	case string:
		s = value
	case json.Number, bool:
		s = fmt.Sprint(value)
	case map[string]any:
		data, err := json.Marshal(value)
		return string(data), err == nil && p.Kind == JSONText
	default:
		return "", false
	}
	switch {
	case p.Enum != nil:
		i := slices.IndexFunc(p.Enum, func(option string) bool { return strings.EqualFold(option, strings.TrimSpace(s)) })
		return p.Enum[max(i, 0)], i >= 0
	case p.Kind == Page:
		return numbered("t", pagePattern, s)
	case p.Kind == ElementRef:
		// In a script's list of arguments, a bare number is more likely meant as a value.
		uid, ok := numbered("e", elementPattern, s)
		return uid, ok && (p.Name != "" || strings.ContainsAny(s, "eE"))
	default:
		return s, p.takesEmpty() || strings.TrimSpace(s) != ""
	}
}

func numbered(prefix string, pattern *regexp.Regexp, s string) (string, bool) {
	match := pattern.FindStringSubmatch(strings.TrimSpace(s))
	if match == nil {
		return "", false
	}
	return prefix + match[1], true
}

func asBool(value any) (result, ok bool) {
	switch value.(type) {
	case bool, string, json.Number:
		s := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
		return s == "true" || s == "1", slices.Contains([]string{"true", "false", "1", "0"}, s)
	}
	return false, false
}

func (p Param) asNumber(value any) (float64, bool) {
	literal, ok := Unquote(value).(json.Number)
	n, err := strconv.ParseFloat(string(literal), 64)
	return n, ok && err == nil && n >= p.Range[0] && n <= p.Range[1] && (p.Type == Number || n == math.Trunc(n))
}

func (p Param) expectation() string {
	switch {
	case p.Enum != nil:
		return "one of " + strings.Join(p.Enum, ", ")
	case p.Kind == Page:
		return "a tab such as t1"
	case p.Kind == ElementRef:
		return "a uid from a snapshot, such as e12, or a target {role,name}"
	case p.Range != nil && p.Range[0] == -unbounded:
		return "a number"
	case p.Type == Integer:
		return fmt.Sprintf("a whole number from %.0f to %.0f", p.Range[0], p.Range[1])
	case p.Type == Number:
		return fmt.Sprintf("a number from %g to %g", p.Range[0], p.Range[1])
	case p.Type == Boolean:
		return "true or false"
	case p.Type == Object:
		return "a JSON object"
	case p.takesEmpty():
		return "a string"
	default:
		return "a string that is not empty"
	}
}
