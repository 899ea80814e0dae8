// Package key knows a US keyboard: what a key is called, and what a page is told
// when it is pressed.
package key

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Key is one key, with the fields of a KeyboardEvent.
type Key struct {
	Name    string
	Code    string
	KeyCode int
	// Text is what it types, if anything.
	Text string
	// Modifier is its bit among the DevTools modifiers, if it is one.
	Modifier int
}

// The modifiers' bits.
const (
	Alt = 1 << iota
	Control
	Meta
	Shift
)

// The two rows of signs line up with the keys that type them.
const plainSigns, shiftedSigns = ";=,-./`[\\]'", ":+<_>?~{|}\""

var signs = []struct {
	code    string
	keyCode int
}{
	{"Semicolon", 186}, {"Equal", 187}, {"Comma", 188}, {"Minus", 189}, {"Period", 190}, {"Slash", 191},
	{"Backquote", 192}, {"BracketLeft", 219}, {"Backslash", 220}, {"BracketRight", 221}, {"Quote", 222},
}

// Typing returns the key that types r. Outside the layout it has no code.
func Typing(r rune) Key {
	k := Key{Name: string(r), Text: string(r)}
	digit := max(strings.IndexRune("0123456789", r), strings.IndexRune(")!@#$%^&*(", r))
	sign := max(strings.IndexRune(plainSigns, r), strings.IndexRune(shiftedSigns, r))
	switch upper := unicode.ToUpper(r); {
	case r == '\n' || r == '\r':
		return Key{Name: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"}
	case r == ' ':
		k.Code, k.KeyCode = "Space", ' '
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		k.Code, k.KeyCode = "Key"+string(upper), int(upper)
	case digit >= 0:
		k.Code, k.KeyCode = fmt.Sprint("Digit", digit), '0'+digit
	case sign >= 0:
		k.Code, k.KeyCode = signs[sign].code, signs[sign].keyCode
	}
	return k
}

var named = func() map[string]Key {
	keys := map[string]Key{}
	for _, r := range "\n abcdefghijklmnopqrstuvwxyz0123456789" + plainSigns {
		keys[Typing(r).Code] = Typing(r)
	}
	for name, keyCode := range map[string]int{
		"Backspace": 8, "Tab": 9, "Pause": 19, "CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "PrintScreen": 44, "Insert": 45, "Delete": 46, "ContextMenu": 93,
	} {
		keys[name] = Key{Name: name, Code: name, KeyCode: keyCode}
	}
	for n := 1; n <= 24; n++ {
		name := fmt.Sprint("F", n)
		keys[name] = Key{Name: name, Code: name, KeyCode: 111 + n}
	}
	for n := range 10 {
		keys[fmt.Sprint("Numpad", n)] = Key{Name: fmt.Sprint(n), Code: fmt.Sprint("Numpad", n), KeyCode: 96 + n, Text: fmt.Sprint(n)}
	}
	for _, k := range []Key{{"Shift", "", 16, "", Shift}, {"Control", "", 17, "", Control}, {"Alt", "", 18, "", Alt}, {"Meta", "", 91, "", Meta}} {
		for _, side := range []string{"Right", "Left"} {
			k.Code = k.Name + side
			keys[k.Code], keys[k.Name] = k, k
		}
	}
	return keys
}()

var aliases = map[string]string{
	"ctrl": "Control", "cmd": "Meta", "command": "Meta", "super": "Meta", "option": "Alt", "return": "Enter", "numpadenter": "Enter",
	"esc": "Escape", "del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
}

// Parse reads a key or a combination, such as Control+A, in the order it is pressed.
func Parse(combination string) ([]Key, error) {
	var keys []Key
	for rest := combination; rest != ""; {
		_, first := utf8.DecodeRuneInString(rest) // which may itself be a plus
		name, after, _ := strings.Cut(rest[first:], "+")
		k, err := find(rest[:first] + name)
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

func find(name string) (Key, error) {
	if trimmed := strings.TrimSpace(name); trimmed != "" {
		name = trimmed
	}
	if r, size := utf8.DecodeRuneInString(name); size == len(name) {
		return Typing(r), nil
	}
	for known, k := range named {
		if strings.EqualFold(known, name) || aliases[strings.ToLower(name)] == known {
			return k, nil
		}
	}
	nearest := cmp.Or(text.Nearest(name, slices.Sorted(maps.Keys(named))), "Enter")
	return Key{}, fmt.Errorf("there is no key %s; the nearest is %s, and type_text types words", text.Quote(name, 40), nearest)
}
