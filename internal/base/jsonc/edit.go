package jsonc

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
)

// Edit changes the object in a file, which need not exist, and keeps every byte that change leaves.
func Edit(path string, change func(root *hujson.Object) error) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	body := bytes.TrimPrefix(data, []byte("\ufeff"))
	value, root, err := parse(body)
	if err != nil {
		return err
	}
	before := value.Pack()
	if err := change(root); err != nil || bytes.Equal(value.Pack(), before) {
		return err
	}
	return atomicfile.Replace(path, bytes.NewReader(slices.Concat(data[:len(data)-len(body)], value.Pack())))
}

func index(object *hujson.Object, key string) int {
	for i, m := range slices.Backward(object.Members) { // the last of two counts
		if KeyOf(m) == key {
			return i
		}
	}
	return -1
}

// Get returns the value of a key, or nil.
func Get(object *hujson.Object, key string) hujson.ValueTrimmed {
	if i := index(object, key); i >= 0 {
		return object.Members[i].Value.Value
	}
	return nil
}

// Set gives a key a value. A new one goes first, where no comma or comment of the user's has to move.
func Set(object *hujson.Object, key string, value hujson.ValueTrimmed) {
	if i := index(object, key); i >= 0 {
		object.Members[i].Value.Value = value
		return
	}
	member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value}}
	if len(object.Members) > 0 {
		member.Name.BeforeExtra = indent(object.Members[0].Name.BeforeExtra)
	}
	object.Members = slices.Insert(object.Members, 0, member)
}

// Delete takes out a key, and keeps the comments around it.
func Delete(object *hujson.Object, key string) {
	i := index(object, key)
	if i < 0 {
		return
	}
	m, next := object.Members[i], &object.AfterExtra
	if object.Members = slices.Delete(object.Members, i, i+1); i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	}
	keep(next, m.Name.BeforeExtra, m.Value.AfterExtra)
}

// Prepend is Set for a list.
func Prepend(list *hujson.Array, value hujson.ValueTrimmed) {
	element := hujson.Value{Value: value}
	if len(list.Elements) > 0 {
		element.BeforeExtra = indent(list.Elements[0].BeforeExtra)
	}
	list.Elements = slices.Insert(list.Elements, 0, element)
}

// Remove is Delete for a list.
func Remove(list *hujson.Array, i int) {
	element, next := list.Elements[i], &list.AfterExtra
	if list.Elements = slices.Delete(list.Elements, i, i+1); i < len(list.Elements) {
		next = &list.Elements[i].BeforeExtra
	}
	keep(next, element.BeforeExtra, element.AfterExtra)
}

// keep moves what may be comments to the start of next.
func keep(next *hujson.Extra, extras ...hujson.Extra) {
	if comments := slices.Concat(extras...); len(bytes.TrimSpace(comments)) > 0 {
		*next = slices.Concat(comments, *next)
	}
}

// indent returns the line end and the white space that end some comments and space.
func indent(extra hujson.Extra) hujson.Extra {
	space := extra[len(bytes.TrimRight(extra, " \t\r\n")):]
	if i := bytes.LastIndexByte(space, '\n'); i > 0 && space[i-1] == '\r' {
		return slices.Clone(space[i-1:])
	} else if i >= 0 {
		return slices.Clone(space[i:])
	}
	return nil
}
