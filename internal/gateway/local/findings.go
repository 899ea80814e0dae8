package local

import (
	"regexp"
	"strings"
)

var (
	findingsHeading = regexp.MustCompile(`(?im)^(?:#{1,6} +\**findings:?\**|\*\*findings:?\*\*|findings:):?[ \t\r]*$`)
	bullet          = regexp.MustCompile(`^(?:[-*+•]|\d+[.)]) +`)
)

// split takes the bullets under a Findings heading out of an answer. All else is the summary.
func split(answer string) (summary string, findings []string) {
	findings = []string{}
	at := findingsHeading.FindStringIndex(answer)
	if at == nil {
		return answer, findings
	}
	rest := answer[at[1]:]
	for line := range strings.Lines(rest) {
		if mark := bullet.FindString(line); mark != "" {
			findings = append(findings, line[len(mark):])
		} else if n := len(findings); n > 0 && strings.ContainsAny(line[:1], " \t\r\n") {
			findings[n-1] += line
		} else if strings.TrimSpace(line) != "" {
			break
		}
		rest = rest[len(line):]
	}
	if len(findings) == 0 {
		return answer, findings
	}
	for i := range findings {
		findings[i] = strings.TrimSpace(findings[i])
	}
	return strings.TrimSpace(strings.TrimSpace(answer[:at[0]]) + "\n\n" + rest), findings
}
