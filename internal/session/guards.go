package session

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/secret"
)

// maxMade is how many of the files that it saved a session can read back, wherever they are.
const maxMade = 100

func (s *Session) guardFor(caller Request, limits config.Limits) guard.Guard {
	g := s.host.Guard()
	g.Limits, g.Client, g.Roots, g.Own = limits, caller.Client, caller.Roots, s.ownFiles
	g.OwnDir = s.output
	return g
}

func (s *Session) ownFiles() []string {
	s.mu.Lock()
	b, own := s.browser, slices.Clone(s.made)
	s.mu.Unlock()
	if b != nil {
		for _, d := range b.Downloads(s.id) {
			own = append(own, d.Path)
		}
	}
	for i, path := range own {
		if path != "" {
			own[i] = config.Canonical(path)
		}
	}
	return own
}

// Gate puts the session's rules, as they are now, on what its tabs ask for.
func (s *Session) Gate() {
	s.mu.Lock()
	b, caller, limits := s.browser, s.caller, s.limits
	s.mu.Unlock()
	if g := s.guardFor(caller, limits); b != nil {
		b.SetGate(s.id, cdp.Gate{Patterns: g.Watched(), Check: g.Allows})
	}
}

// resolve passes the paths and URLs among a call's arguments through the guard.
func (c *call) resolve(kind action.Kind, value string) (string, error) {
	switch kind {
	case action.InputFile:
		return c.guard.Input(value)
	case action.OutputFile:
		return c.guard.Output(value)
	case action.OutputDir:
		return c.guard.OutputDir(value, "report.json", "report.html")
	case action.URL:
		complete, _ := guard.Complete(value)
		c.host = hostOf(complete)
		return c.guard.URL(value)
	default:
		return value, nil
	}
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Host
	}
	return ""
}

// noteOutputs remembers the files that an action has written.
func (c *call) noteOutputs(a *action.Action, args action.Args) {
	for _, p := range a.Params {
		if p.Kind != action.OutputFile {
			continue
		}
		if _, err := os.Stat(args.String(p.Name)); err == nil {
			c.s.mu.Lock()
			c.s.made = append(c.s.made[max(0, len(c.s.made)-maxMade+1):], args.String(p.Name))
			c.s.mu.Unlock()
		}
	}
}

// checkPlace refuses a tab that has come to a page which is out of bounds, as it can
// by the person's hand or through its history.
func (c *call) checkPlace(t *tab) error {
	if at := c.state(t).URL; at != "" && !strings.HasPrefix(at, "chrome-error:") {
		return c.guard.Allows(at)
	}
	return nil
}

// redact hides the credentials among the headers in a report on a request.
func (o outcome) redact(report string) string {
	request, _ := o.Data["networkRequest"].(map[string]any)
	for _, key := range []string{"requestHeaders", "responseHeaders"} {
		headers, _ := request[key].(map[string]any)
		for name, value := range headers {
			if value, _ := value.(string); secret.Header(name) {
				report = strings.ReplaceAll(report, "- "+name+":"+value+"\n", "- "+name+":"+secret.Redacted+"\n")
			}
		}
	}
	return report
}
