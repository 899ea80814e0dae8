package profile

import (
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Rules returns a session's rules. They deny whatever is not granted, other MCP
// servers and subagents included. inherited are those that the user's own OpenCode
// configuration gives an agent: they can narrow a grant and never widen one.
func (g Grants) Rules(inherited []opencode.Rule, files *workspace.Rules) []opencode.Rule {
	granted := []string{"todowrite"}
	for _, a := range g.abilities() {
		if a.granted {
			granted = append(granted, a.permissions...)
		}
	}
	rules := ruleset{{Permission: "*", Pattern: "*", Action: opencode.Deny}}
	for _, permission := range granted {
		rules.add(permission, opencode.Allow, "*")
	}
	for _, r := range inherited {
		// With nobody to ask, the choice of profile has answered "may it edit at all?".
		if !g.Attended && r.Action == opencode.Ask && r.Pattern == "*" && (r.Permission == "*" || slices.Contains(granted, r.Permission)) {
			r.Action = opencode.Allow
		}
		rules.inherit(r, granted)
	}

	for _, permission := range []string{"read", "edit"} {
		if slices.Contains(granted, permission) {
			rules.protect(permission, files.Secrets)
		}
	}
	if g.Edit && !g.Shell { // a plugin that these name would be a way to run code
		rules.add("edit", opencode.Deny, "opencode.json*", "*/opencode.json*", ".opencode/*", "*/.opencode/*")
	}
	if g.Read || g.Shell {
		rules.add("external_directory", opencode.Allow, "*/opencode/tool-output/*") // the plugin keeps each session to its own
		for _, dir := range files.Outside {
			rules.add("external_directory", opencode.Allow, dir+"/*")
		}
	}
	if g.Shell {
		rules.add("bash", opencode.Deny, publishing()...)
	}
	return rules
}

type ruleset []opencode.Rule

func (rules *ruleset) add(permission string, action opencode.Action, patterns ...string) {
	for _, pattern := range patterns {
		*rules = append(*rules, opencode.Rule{Permission: permission, Pattern: pattern, Action: action})
	}
}

// inherit adds as much of a rule as concerns what is granted.
func (rules *ruleset) inherit(r opencode.Rule, granted []string) {
	// A rule for some of the browser's tools may also be written as *_script.
	someTools := strings.HasPrefix(r.Permission, "browser_") || r.Action == opencode.Deny && r.Pattern == "*"
	if someTools && slices.Contains(granted, browserTools) {
		*rules = append(*rules, r)
		return
	}
	for _, permission := range granted {
		if wildcard.Match(r.Permission, permission) {
			rules.add(permission, r.Action, r.Pattern)
		}
	}
}

// protect denies secrets. An exception is left as the rules so far would have it.
func (rules *ruleset) protect(permission string, secrets []workspace.Secret) {
	usual := opencode.Deny
	for _, r := range *rules {
		if wildcard.Match(r.Permission, permission) && r.Pattern == "*" {
			usual = r.Action
		}
	}
	for _, s := range secrets {
		if s.Except {
			rules.add(permission, usual, s.Pattern)
		} else {
			rules.add(permission, opencode.Deny, s.Pattern)
		}
	}
}

// publishing matches git commit and git push: by any path, behind another command
// or a variable, and after options such as -C and -c. OpenCode lets " *" match nothing.
func publishing() (patterns []string) {
	for _, git := range []string{"git", "*/git", "* git"} {
		for _, verb := range []string{" commit *", " push *", " -* commit *", " -* push *"} {
			patterns = append(patterns, git+verb)
		}
	}
	return patterns
}
