package text

import (
	"regexp"
	"strings"
)

var globMarks = strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*")

// URLPattern matches the addresses that hold a part, or that fit a glob: for all of one, or for its path and what follows.
func URLPattern(pattern string) *regexp.Regexp {
	part := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd"))
	if !strings.Contains(pattern, "*") {
		return regexp.MustCompile(part)
	}
	glob := globMarks.Replace(part)
	if strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "*") && !strings.HasPrefix(pattern, "**") {
		glob = ".*" + glob
	}
	return regexp.MustCompile("^" + glob + "$|" + part)
}
