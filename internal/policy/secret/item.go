package secret

import (
	"regexp"
	"strings"
)

// opaque matches what may be a token or a key, and inBase64 a whole value that may be one with slashes in it.
var opaque, inBase64 = regexp.MustCompile(`[\w+=.~|-]{24,}`), regexp.MustCompile(`^"?[\w+][\w+/]{23,}=*"?$`)

// Item is for one of web storage, where an app keeps its token under any name, and in any wrapping.
func (m Masker) Item(name, value string) string {
	if value = m.Page(value); m.memory == nil || m.showNamed {
		return value
	}
	whole := func(value string) string { return m.tag(field{value: value, kind: password}) }
	wrapped := Named(name) && strings.HasPrefix(value, "{")
	if wrapped || kindOf(name).holds(value, true) || inBase64.MatchString(value) && random(value) {
		return whole(value)
	}
	return opaque.ReplaceAllStringFunc(m.Text(value), func(run string) string {
		if random(run) && !uuid.MatchString(run) {
			return whole(run)
		}
		return run
	})
}
