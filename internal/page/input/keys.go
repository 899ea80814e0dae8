package input

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Key is one key of a US keyboard, with the fields of a KeyboardEvent.
type Key struct {
	Name    string
	Code    string
	KeyCode int64
	// Text is what it types, if anything.
	Text string
	// Modifier is its bit among the DevTools modifiers, if it is one.
	Modifier kb.Modifier
}

func keyOf(k *kb.Key) Key { return Key{Name: k.Key, Code: k.Code, KeyCode: k.Windows, Text: k.Text} }

// Typing returns the key that types r. Outside the layout it has no code.
func Typing(r rune) Key {
	if r == '\n' {
		r = '\r'
	}
	if k := kb.Keys[r]; k != nil && k.Print { // the table keeps the other keys under letters such as ā
		return keyOf(k)
	}
	return Key{Name: string(r), Text: string(r)}
}

// shifted returns the key as it is while Shift is down.
func (k Key) shifted() Key {
	for _, other := range kb.Keys {
		if other.Shift && other.Print && other.Code == k.Code {
			return keyOf(other)
		}
	}
	return k
}

// NamedKeys has each key under its code and, if it types nothing, its name.
var NamedKeys = sync.OnceValue(func() map[string]Key {
	keys := map[string]Key{}
	for _, r := range slices.Backward(slices.Sorted(maps.Keys(kb.Keys))) {
		if k := kb.Keys[r]; !k.Shift {
			keys[k.Code] = keyOf(k)
			if !k.Print {
				keys[k.Key] = keyOf(k)
			}
		}
	}
	for n := range int64(10) {
		digit := strconv.FormatInt(n, 10)
		keys["Numpad"+digit] = Key{Name: digit, Code: "Numpad" + digit, KeyCode: 96 + n, Text: digit}
	}
	// Pages are told these key codes for both sides; the table has those of the left keys alone.
	for _, k := range []Key{{"Shift", "", 16, "", kb.ModifierShift}, {"Control", "", 17, "", kb.ModifierCtrl}, {"Alt", "", 18, "", kb.ModifierAlt}, {"Meta", "", 91, "", kb.ModifierMeta}} {
		for _, side := range []string{"Right", "Left"} {
			k.Code = k.Name + side
			keys[k.Code], keys[k.Name] = k, k
		}
	}
	return keys
})

var keyAliases = map[string]string{
	"ctrl": "Control", "cmd": "Meta", "command": "Meta", "super": "Meta", "option": "Alt", "return": "Enter", "numpadenter": "Enter",
	"esc": "Escape", "del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
}

// ParseKeys reads a key or a combination, such as Control+A, in the order it is pressed.
func ParseKeys(combination string) ([]Key, error) {
	var keys []Key
	for rest := combination; rest != ""; {
		_, first := utf8.DecodeRuneInString(rest) // which may itself be a plus
		name, after, _ := strings.Cut(rest[first:], "+")
		k, err := findKey(rest[:first] + name)
		if err != nil {
			return nil, err
		}
		keys, rest = append(keys, k), after
	}
	if keys == nil {
		return nil, errors.New("name a key, such as Enter")
	}
	return keys, nil
}

func findKey(name string) (Key, error) {
	if trimmed := strings.TrimSpace(name); trimmed != "" {
		name = trimmed
	}
	if r, size := utf8.DecodeRuneInString(name); size == len(name) {
		return Typing(r), nil
	}
	for known, k := range NamedKeys() {
		if strings.EqualFold(known, name) || keyAliases[strings.ToLower(name)] == known {
			return k, nil
		}
	}
	nearest := cmp.Or(text.Nearest(name, slices.Sorted(maps.Keys(NamedKeys()))), "Enter")
	return Key{}, fmt.Errorf("there is no key %s; the nearest is %s, and type_text types words", text.Quote(name, 40), nearest)
}

// TextOf returns the characters that a combination types. A shortcut, Enter and Tab type none.
func TextOf(keys []Key) (typed string) {
	for _, k := range keys {
		if keys[0].Modifier == kb.ModifierShift {
			k = k.shifted()
		}
		if k.Modifier == kb.ModifierCtrl || k.Modifier == kb.ModifierMeta {
			return ""
		} else if k.Text >= " " {
			typed += k.Text
		}
	}
	return typed
}

// Spell writes a combination with each key's own name, as other tools take it.
func Spell(keys []Key) string {
	names := make([]string, len(keys))
	for i, k := range keys {
		if slices.ContainsFunc(keys[:i], func(held Key) bool { return held.Modifier == kb.ModifierShift }) {
			k = k.shifted()
		}
		if names[i] = k.Name; strings.HasPrefix(k.Code, "Numpad") || k.Name == " " {
			names[i] = k.Code
		}
	}
	return strings.Join(names, "+")
}
