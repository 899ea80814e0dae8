package capture

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxCases is how many of an issue's occurrences are kept.
const maxCases = 20

// Issue is a kind of problem that the browser has found in a page. It is never changed,
// only replaced.
type Issue struct {
	// Code is the browser's name for its family, such as CookieIssue.
	Code string
	// Reasons are its names for what is wrong.
	Reasons []string
	Count   int
	Cases   []Case
}

// Case is one occurrence of an issue.
type Case struct {
	// Node is the element that it is about, in Process; or 0.
	Node    int
	Process cdp.Process
	// Request is the ID of the request that it is about, or 0.
	Request int
	// Details are the rest of the browser's report, as JSON.
	Details string
}

// Every family has details of its own, in which the reasons are the fields named like this.
var reasonField = regexp.MustCompile(`^type$|(Type|Reasons?|Error|ErrorStatus|resolutionStatus)$`)

func reasonsIn(field string, value any) (reasons []string) {
	if !reasonField.MatchString(field) {
		return nil
	}
	switch value := value.(type) {
	case string:
		return []string{text.Cut(value, 100)}
	case []any:
		for _, item := range value {
			reasons = append(reasons, reasonsIn(field, item)...)
		}
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(value)) {
			reasons = append(reasons, reasonsIn(field, value[field])...)
		}
	}
	return reasons
}

func (k *console) addIssue(e cdp.Event, t *traffic) {
	var added struct {
		Issue struct {
			Code    string                    `json:"code"`
			Details map[string]map[string]any `json:"details"`
		} `json:"issue"`
	}
	if e.Into(&added) != nil {
		return
	}
	for _, details := range added.Issue.Details { // there is one
		k.addCase(Issue{Code: added.Issue.Code, Reasons: reasonsIn("type", details)}, t.caseOf(e.Process, details))
	}
}

func (t *traffic) caseOf(source cdp.Process, details map[string]any) Case {
	c := Case{Process: source}
	maps.DeleteFunc(details, func(field string, value any) bool {
		node, _ := value.(float64)
		isNode := strings.HasSuffix(strings.ToLower(field), "nodeid")
		if isNode {
			c.Node = cmp.Or(c.Node, int(node))
		}
		return isNode || field == "frameId" || field == "loaderId" || field == "errorType"
	})
	request, _ := details["request"].(map[string]any)
	id, _ := request["requestId"].(string)
	if chain := t.chains[network.RequestID(id)]; chain != nil {
		c.Request = chain.last().id
	}
	delete(request, "requestId")
	c.Details = text.Cut(text.Marshal(details), maxText/maxCases*2)
	return c
}

// addCase counts an occurrence under the message that the present load has for its issue.
func (k *console) addCase(issue Issue, c Case) {
	i := slices.IndexFunc(k.entries, func(e *entry[Message]) bool {
		known := e.value.Issue
		return e.load == k.load && known != nil && known.Code == issue.Code && slices.Equal(known.Reasons, issue.Reasons)
	})
	var e *entry[Message]
	if i < 0 {
		e = k.addMessage(c.Process, Message{Type: "issue", Issue: &issue})
	} else {
		e = k.entries[i]
	}
	if issue = *e.value.Issue; slices.Contains(issue.Cases, c) {
		return
	}
	if issue.Count++; len(issue.Cases) < maxCases {
		issue.Cases = append(slices.Clip(issue.Cases), c)
		k.grow(e, len(c.Details))
	}
	e.value.Issue = &issue
}
