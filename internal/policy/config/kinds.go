package config

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// input is a value as any source gives it. A string in JSON is read as a variable is.
type input struct {
	text string
	// bare says that the text is a JSON number or boolean.
	bare bool
	// list is nil unless it was given as one.
	list []string

	env Env
	// dir is where a relative path starts.
	dir string
}

func (in input) isText() bool { return in.list == nil && !in.bare }

// items returns its list, or else its text cut at some separators.
func (in input) items(separators string) []string {
	items := in.list
	if in.isText() {
		items = strings.FieldsFunc(in.text, func(r rune) bool { return strings.ContainsRune(separators, r) })
	}
	trimmed := []string{}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			trimmed = append(trimmed, item)
		}
	}
	return trimmed
}

// schema is a part of a JSON Schema.
type schema map[string]any

// kind is a type of value.
type kind[T any] struct {
	// want says what to give in place of a bad one.
	want   string
	schema schema
	read   func(input) (value T, ok bool)
}

var boolean = kind[bool]{"true or false", schema{"type": "boolean"}, func(in input) (bool, bool) {
	word := strings.ToLower(in.text)
	on := slices.Contains([]string{"true", "1", "yes", "on"}, word)
	return on, on || slices.Contains([]string{"false", "0", "no", "off"}, word)
}}

func whole(least, most int) kind[int] {
	return kind[int]{
		fmt.Sprintf("a whole number from %d to %d", least, most), schema{"type": "integer", "minimum": least, "maximum": most},
		func(in input) (int, bool) {
			n, err := strconv.Atoi(strings.TrimSuffix(in.text, ".0"))
			return n, err == nil && n >= least && n <= most
		},
	}
}

var amount = kind[float64]{"a number that is not negative, such as 3 or 0.5", schema{"type": "number", "minimum": 0}, func(in input) (float64, bool) {
	n, err := strconv.ParseFloat(in.text, 64)
	return n, err == nil && n >= 0 && !math.IsInf(n, 0)
}}

var positive = kind[float64]{"a number above zero", schema{"type": "number", "exclusiveMinimum": 0}, func(in input) (float64, bool) {
	n, ok := amount.read(in)
	return n, ok && n > 0
}}

func oneOf(options ...string) kind[string] {
	return kind[string]{"one of " + strings.Join(options, ", "), schema{"enum": options}, func(in input) (string, bool) {
		return strings.ToLower(in.text), slices.Contains(options, strings.ToLower(in.text))
	}}
}

// pathOr is a path, or one of some words.
func pathOr(words ...string) kind[string] {
	return kind[string]{strings.Join(append([]string{"a path"}, words...), " or "), schema{"type": "string"}, func(in input) (string, bool) {
		if word := strings.ToLower(in.text); slices.Contains(words, word) {
			return word, true
		}
		return in.env.Abs(in.dir, in.text), in.isText()
	}}
}

var program = kind[string]{"a program's path or name", schema{"type": "string"}, func(in input) (string, bool) {
	if strings.ContainsRune(in.text, filepath.Separator) {
		return pathOr().read(in)
	}
	return in.text, in.isText()
}}

func listOf(item schema, least int) schema {
	return schema{"type": "array", "items": item, "minItems": least}
}

var words = kind[[]string]{"a list of words, or words as a shell takes them with every quote closed", listOf(schema{"type": "string"}, 0), func(in input) ([]string, bool) {
	words, err := shellquote.Split(in.text)
	words = slices.Concat(words, in.list)
	for i, word := range words {
		words[i] = in.env.expand(word)
	}
	return words, err == nil && !in.bare
}}

var directories = kind[[]string]{"a list of directories", listOf(schema{"type": "string"}, 0), func(in input) ([]string, bool) {
	dirs := in.items(",:")
	for i, dir := range dirs {
		dirs[i] = Canonical(in.env.Abs(in.dir, dir))
	}
	return dirs, !in.bare
}}

var hostPattern = regexp.MustCompile(`^(?:\*|(?:\*\.)?[\pL\pN_-]+(?:\.[\pL\pN_-]+)*\.?|\[(.+)\])(?::([1-9][0-9]*))?$`)

func isHost(host string) bool {
	parts := hostPattern.FindStringSubmatch(host)
	if parts == nil {
		return false
	}
	_, err := netip.ParseAddrPort("[" + cmp.Or(parts[1], "::") + "]:" + cmp.Or(parts[2], "1"))
	return err == nil
}

// hosts refuses what would match nothing: a rule that silently fails is worse than none.
func hosts(least int) kind[[]string] {
	return kind[[]string]{"a list of hosts, such as example.com, *.example.com, localhost:3000", listOf(schema{"type": "string"}, least), func(in input) ([]string, bool) {
		list := in.items(", \t\r\n")
		empty := len(list) == 0 && (least > 0 || in.list == nil)
		return list, !empty && !slices.ContainsFunc(list, func(host string) bool { return !isHost(host) })
	}}
}
