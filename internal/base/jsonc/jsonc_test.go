package jsonc

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tailscale/hujson"
)

func FuzzEdit(f *testing.F) {
	f.Add("{ // a\r\n \"x\": [1,], /* b */ \"y\": {} // c\n} // d", "y")
	f.Add("// nothing", "")
	f.Fuzz(func(t *testing.T, file, key string) {
		before, err := Members([]byte(file))
		value, root, unedited := parse([]byte(file))
		if err != nil || unedited != nil {
			return
		}
		same := func(a, b Member) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }
		key = hujson.String(key).String()
		others := slices.DeleteFunc(before, func(m Member) bool { return m.Key == key })

		Set(root, key, hujson.Bool(true))
		if after, err := Members(value.Pack()); err != nil || len(after) != len(others)+1 {
			t.Fatalf("setting gives %q, %v", value.Pack(), err)
		}
		Delete(root, key)
		if after, err := Members(value.Pack()); err != nil || !slices.EqualFunc(after, others, same) {
			t.Fatalf("deleting gives %q, %v", value.Pack(), err)
		}
	})
}
