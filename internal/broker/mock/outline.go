package mock

import "github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"

// Outline is what a rule keeps from its server. It is stored, so that a broker's crash lets none of that through.
type Outline struct {
	URL    string `json:"url,omitempty"`
	Method string `json:"method,omitempty"`
}

// Outlines returns those of the rules that still answer in a server's place.
func (s *Set) Outlines() (outlines []Outline) {
	for _, r := range s.Rules() {
		if spent := r.Times != 0 && r.Hits >= r.Times; !spent && (r.Archive != nil || r.Response.Status != 0 || r.Response.Abort) {
			outlines = append(outlines, Outline{r.URL, r.Method})
		}
	}
	return outlines
}

// Failing returns rules that fail whatever fits some outlines, or nil for none.
func Failing(outlines []Outline) *Set {
	var rules []Rule
	for _, o := range outlines {
		rules = append(rules, Rule{URL: o.URL, Method: o.Method, Response: cdp.Response{Abort: true}})
	}
	return NewSet(rules, nil)
}
