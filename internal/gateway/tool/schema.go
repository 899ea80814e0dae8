package tool

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// schema is a tool's arguments, with a check for each.
type schema struct {
	*jsonschema.Schema
	checks map[string]*jsonschema.Resolved
}

// schemaOf reads these tags, besides json and jsonschema:
//
//	max:"200,4096"  the most for a number, a string or a list, and then for its items
//	min:"1"         the least for a number
//	enum:"a,b"      the values of a string, or of a list's items
//
// It panics at a field with no bound.
func schemaOf[In any]() schema {
	s := schema{must(jsonschema.For[In](nil)), map[string]*jsonschema.Resolved{}}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if property := s.Properties[name]; property != nil {
			bound(property, field.Tag, strings.Split(field.Tag.Get("max"), ","))
			if property.Type == "string" && property.Enum == nil && slices.Contains(s.Required, name) {
				property.MinLength = new(1)
			}
			s.checks[name] = must(property.Resolve(nil))
		}
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bound(s *jsonschema.Schema, tag reflect.StructTag, limits []string) {
	if s.Types != nil { // null is taken as left out, and some providers refuse a list of types
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	switch values := tag.Get("enum"); {
	case s.Type == "array":
		s.MaxItems = new(must(strconv.Atoi(limits[0])))
		bound(s.Items, tag, limits[1:])
	case values != "":
		for value := range strings.SplitSeq(values, ",") {
			s.Enum = append(s.Enum, value)
		}
	case s.Type == "string":
		s.MaxLength = new(must(strconv.Atoi(limits[0])))
	case s.Type == "integer":
		s.Minimum, s.Maximum = new(must(strconv.ParseFloat(tag.Get("min"), 64))), new(must(strconv.ParseFloat(limits[0], 64)))
	}
}

func (s schema) decode(data json.RawMessage, into any) error {
	var arguments map[string]any
	if len(data) > 0 && json.Unmarshal(data, &arguments) != nil {
		return problem.New(problem.InvalidArguments, "the arguments must be a JSON object")
	}
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == nil })
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if s.checks[name] == nil {
			return problem.New(problem.InvalidArguments, "there is no argument %s, only %s", text.Quote(name, 40), strings.Join(s.PropertyOrder, ", "))
		}
		if s.checks[name].Validate(arguments[name]) != nil { // its own error quotes the value
			rule := *s.Properties[name]
			rule.Description = ""
			return problem.New(problem.InvalidArguments, "%s must fit %s", name, text.Marshal(rule))
		}
	}
	for _, name := range s.Required {
		if words, isText := arguments[name].(string); arguments[name] == nil || isText && strings.TrimSpace(words) == "" {
			return problem.New(problem.InvalidArguments, "%s is required", name)
		}
	}
	return json.Unmarshal(must(json.Marshal(arguments)), into) // by which 5.0 has become 5
}
