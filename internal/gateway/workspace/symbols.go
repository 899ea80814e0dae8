package workspace

import (
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

var declarations = []*regexp.Regexp{
	// A keyword and a name, after any modifiers and a Go method's receiver.
	regexp.MustCompile(`^\s*(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|sealed|data|async|unsafe|typedef)\s+)*` +
		`(?:func|function\*?|fn|fun|def|defp|class|interface|type|struct|enum|trait|module|namespace|object|record|protocol|#define)\s+(?:\([^)]*\)\s*)?([\pL_$][\pL\pN_$]*)`),
	// A variable, at the top of its file only.
	regexp.MustCompile(`^(?:export\s+|pub\s+)?(?:const|var|let|val|static)\s+([\pL_$][\pL\pN_$]*)\s*(?:[=:;]|[\w.*\[\]]+\s*(?:=|$))`),
	// A function or a method, in the manner of C, Java or a JavaScript class.
	regexp.MustCompile(`^\s*(?:[\w:<>,.\[\]*&]+\s+)*[*&]*(?:\w+::)*([\pL_$][\pL\pN_$]*)\s*\([^;()'"]*\)[^;(){}=]*\{\s*$`),
}

var statement = regexp.MustCompile(`^\s*(?:if|else|for|foreach|while|switch|catch|return|new|match|go|defer|func|function)\b`)

var group, member = regexp.MustCompile(`^(?:const|var|type) \(\s*(?://|$)`), regexp.MustCompile(`^\t([\pL_][\pL\pN_]*)`)

// inGroup reports whether a line is in one of Go's groups of declarations, given whether the last was.
func inGroup(was bool, line string) bool {
	return group.MatchString(line) || was && !strings.HasPrefix(line, ")")
}

// declared returns the name that a line declares, or "". It goes by the look of the line.
func declared(line string, grouped bool) string {
	if match := member.FindStringSubmatch(line); grouped && match != nil {
		return match[1]
	}
	for i, pattern := range declarations {
		if match := pattern.FindStringSubmatch(text.Cut(line, 1000)); match != nil && (i == 0 || !statement.MatchString(line)) {
			return match[1]
		}
	}
	return ""
}
