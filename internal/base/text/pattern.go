package text

import (
	"regexp"
	"strings"
)

var globMarks = strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*")

// maskTag matches, once it is quoted, what stands for a credential in an address that a reply has shown.
var maskTag = regexp.MustCompile(`\\\[(masked|secret):[\w-]+\\\]`)

// URLPattern matches the addresses that hold a part, or that fit a glob: for all of one, or for its path and what follows.
func URLPattern(pattern string) *regexp.Regexp {
	part := maskTag.ReplaceAllString(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd")), "[^&#]+")
	if !strings.Contains(pattern, "*") {
		return regexp.MustCompile(part)
	}
	glob := globMarks.Replace(part)
	if strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "*") && !strings.HasPrefix(pattern, "**") {
		glob = ".*" + glob
	}
	return regexp.MustCompile("^" + glob + "$|" + part)
}

// CutOrigin returns what follows an origin in an address, and whether the address is at that origin.
func CutOrigin(address, origin string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(address, origin)
	return rest, ok && origin != "" && (rest == "" || strings.ContainsAny(rest[:1], "/?#"))
}
