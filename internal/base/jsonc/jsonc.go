// Package jsonc reads and edits the JSON that people write: with comments, and commas at the ends of lists.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Member is one key of an object.
type Member struct {
	Key  string
	Line int
	// Value is standard JSON, with no white space.
	Value json.RawMessage
}

// Members returns those of a file that holds one object, or nothing but comments. No key may come twice.
func Members(data []byte) (members []Member, err error) {
	if data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data); err != nil {
		return nil, err
	}
	_, root, err := parse(data)
	if err != nil {
		return nil, err
	}
	for _, m := range root.Members {
		m.Value.Minimize()
		member := Member{KeyOf(m), 1 + bytes.Count(data[:m.Name.StartOffset], []byte("\n")), m.Value.Pack()}
		if slices.ContainsFunc(members, func(earlier Member) bool { return earlier.Key == member.Key }) {
			return nil, fmt.Errorf("line %d gives %s a second time", member.Line, text.Quote(member.Key, 100))
		}
		members = append(members, member)
	}
	return members, nil
}

// UnderKey returns a file that holds a list as one whose object has that list under a key. It leaves any other as it is.
func UnderKey(key string, data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data) // Members has the errors
	if value, err := hujson.Parse(append(decoded, '\n')); err != nil || value.Value.Kind() != '[' {
		return data
	}
	return fmt.Appendf(nil, "{%q:%s\n}", key, decoded)
}

// Items returns those of the list that a file's object has under a key. They have no keys.
func Items(data []byte, key string) (items []Member) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data) // Members has the errors
	if _, root, err := parse(data); err == nil {
		if list, ok := Get(root, key).(*hujson.Array); ok {
			for _, item := range list.Elements {
				line := 1 + bytes.Count(data[:item.StartOffset], []byte("\n"))
				item.Minimize()
				items = append(items, Member{Line: line, Value: item.Pack()})
			}
		}
	}
	return items
}

func parse(data []byte) (hujson.Value, *hujson.Object, error) {
	value, err := hujson.Parse(data)
	for _, end := range []string{"{}\n", "\n", "\n{}\n"} { // it may hold nothing, or end in a comment
		if completed, still := hujson.Parse(append(slices.Clip(data), end...)); err != nil && still == nil {
			value, err = completed, nil
		}
	}
	if err != nil {
		return value, nil, errors.New(text.Line(strings.TrimPrefix(err.Error(), "hujson: "), 300))
	}
	root, ok := value.Value.(*hujson.Object)
	if !ok {
		return value, nil, errors.New("it is not a JSON object")
	}
	return value, root, nil
}

// KeyOf returns a member's name.
func KeyOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }
