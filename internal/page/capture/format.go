package capture

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
)

var (
	specifier = regexp.MustCompile(`%[sdifoOc%]`)
	// colours are a terminal's, which DevTools shows as styles too.
	colours = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// format writes a console call's arguments as DevTools prints them.
func format(args []*runtime.RemoteObject) string {
	var words []string
	if len(args) > 1 && args[0].Type == runtime.RemoteObjectTypeString {
		pattern := describe(args[0])
		args = args[1:]
		words = append(words, specifier.ReplaceAllStringFunc(pattern, func(s string) string {
			if s == "%%" {
				return "%"
			} else if len(args) == 0 {
				return s
			}
			argument := args[0]
			args = args[1:]
			return substitute(s[1], argument)
		}))
	}
	for _, argument := range args {
		words = append(words, describe(argument))
	}
	return colours.ReplaceAllString(strings.Join(words, " "), "")
}

func substitute(verb byte, argument *runtime.RemoteObject) string {
	switch s := describe(argument); verb {
	case 'c':
		return ""
	case 'd', 'i', 'f':
		n, err := strconv.ParseFloat(s, 64)
		if err != nil {
			return "NaN"
		} else if verb == 'f' || n == math.Trunc(n) {
			return s
		}
		return strconv.FormatFloat(math.Trunc(n), 'f', -1, 64)
	default:
		return s
	}
}

// describe writes a value on one line, from the preview that came with it.
func describe(o *runtime.RemoteObject) string {
	switch {
	case o.Type == runtime.RemoteObjectTypeString:
		var s string
		_ = jsonv2.Unmarshal(o.Value, &s, lenient) // the browser wrote it
		return s
	case o.Subtype == runtime.RemoteObjectSubtypeError:
		message, _, _ := strings.Cut(o.Description, "\n    at ")
		return message
	case o.Preview != nil:
		return preview(o.Preview)
	}
	return cmp.Or(o.Description, string(o.UnserializableValue), string(o.Value), string(o.Type))
}

// A page's text may hold lone surrogates.
var lenient = jsonv2.AllowInvalidUTF8(true)

func preview(p *runtime.ObjectPreview) string {
	list := p.Subtype == "array" || p.Subtype == "typedarray"
	switch {
	case p.Type == "string":
		return "'" + p.Description + "'"
	case p.Type != "object", p.Subtype == "null", p.Subtype == "node", p.Subtype == "date", p.Subtype == "regexp", p.Subtype == "error":
		return p.Description
	}
	var items []string
	for _, entry := range p.Entries {
		if items = append(items, preview(entry.Value)); entry.Key != nil {
			items[len(items)-1] = preview(entry.Key) + " => " + preview(entry.Value)
		}
	}
	for _, property := range p.Properties {
		if _, err := strconv.Atoi(property.Name); list && err == nil {
			items = append(items, previewProperty(property))
		} else if !list && p.Subtype != "map" && p.Subtype != "set" {
			items = append(items, property.Name+": "+previewProperty(property))
		}
	}
	if p.Overflow {
		items = append(items, "…")
	}
	if list {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return strings.TrimPrefix(p.Description+" {", "Object ") + strings.Join(items, ", ") + "}"
}

func previewProperty(p *runtime.PropertyPreview) string {
	switch {
	case p.ValuePreview != nil:
		return preview(p.ValuePreview)
	case p.Type == "string":
		return "'" + p.Value + "'"
	case p.Type == "function":
		return "ƒ"
	case p.Type == "accessor":
		return "(...)"
	case p.Value == "Object":
		return "{…}"
	}
	return p.Value
}
