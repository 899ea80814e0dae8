package profile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Rules returns a session's rules. They deny whatever is not granted, other MCP
// servers and subagents included. inherited are those that the user's own OpenCode
// configuration gives an agent: they can narrow a grant and never widen one.
// What a pattern cannot say is left to plugin/gateway.
func (g Grants) Rules(inherited []opencode.Rule, files *workspace.Rules) []opencode.Rule {
	granted := []string{"todowrite"}
	for _, a := range g.abilities() {
		if a.granted {
			granted = append(granted, a.permissions...)
		}
	}
	inherited = withoutDefaults(inherited)
	rules := ruleset{{Permission: "*", Pattern: "*", Action: opencode.Deny}}
	for _, permission := range granted {
		rules.add(permission, opencode.Allow, "*")
		rules = append(rules, g.inherit(permission, inherited)...)
	}

	if g.Read {
		rules.add("read", opencode.Deny, files.Denied()...)
	}
	if g.Edit {
		rules.add("edit", opencode.Deny, files.Denied()...)
	}
	if g.Edit && !g.Shell { // a plugin that these name would be a way to run code
		rules.add("edit", opencode.Deny, "opencode.json*", "*/opencode.json*", ".opencode/*", "*/.opencode/*")
	}
	if g.Read || g.Shell {
		rules.add("external_directory", opencode.Allow, "*/opencode/tool-output/*", "*/opencode/shell/*") // the plugin keeps each session to its own
		for _, dir := range files.Outside {
			rules.add("external_directory", opencode.Allow, dir+"/*")
		}
	}
	return rules
}

type ruleset []opencode.Rule

func (rules *ruleset) add(permission string, action opencode.Action, patterns ...string) {
	for _, pattern := range patterns {
		*rules = append(*rules, opencode.Rule{Permission: permission, Pattern: pattern, Action: action})
	}
}

// withoutDefaults drops some of OpenCode's defaults, which come before the user's own
// rules. They would hold up files that are no secrets, and every question.
func withoutDefaults(inherited []opencode.Rule) []opencode.Rule {
	for _, r := range []opencode.Rule{
		{Permission: "read", Pattern: "*.env", Action: opencode.Ask}, {Permission: "read", Pattern: "*.env.*", Action: opencode.Ask},
		{Permission: "question", Pattern: "*", Action: opencode.Deny},
	} {
		if i := slices.Index(inherited, r); i >= 0 {
			inherited = slices.Concat(inherited[:i], inherited[i+1:])
		}
	}
	return inherited
}

// inherit returns what the inherited rules say of one permission.
func (g Grants) inherit(permission string, inherited []opencode.Rule) (rules ruleset) {
	for _, r := range inherited {
		switch {
		case wildcard.Match(r.Permission, permission):
			rules.add(permission, r.Action, r.Pattern)
		case permission != browserTools:
		case strings.HasPrefix(r.Permission, "browser_"):
			rules = append(rules, r)
		case strings.HasPrefix(r.Permission, "*") && r.Action != opencode.Allow: // such as *_script
			rules.add("browser"+r.Permission, r.Action, r.Pattern)
		}
	}
	// With nobody to ask, the choice of profile has answered "may it edit at all?", since edits can be undone.
	// Not if a list of what needs no asking follows, which would then mean nothing.
	for i, r := range rules {
		listed := slices.ContainsFunc(rules[i:], func(later opencode.Rule) bool { return later.Action == opencode.Allow })
		if !g.Attended && r.Action == opencode.Ask && r.Pattern == "*" && r.Permission == "edit" && !listed {
			rules[i].Action = opencode.Allow
		}
	}
	return rules
}

// Anchored returns an agent's denials for a server whose rules match paths from base, which differs
// between versions. A path holds from the workspace, from the repository's top, and as a full one.
func Anchored(denied []opencode.Rule, dir, base string) []opencode.Rule {
	rules := ruleset(slices.Clone(denied))
	home, _ := os.UserHomeDir()
	for _, r := range denied {
		if r.Permission != "read" && r.Permission != "edit" || r.Pattern == "*" {
			continue
		}
		pattern := strings.TrimPrefix(r.Pattern, "**/")
		paths := []string{filepath.Join(dir, pattern), filepath.Join(cmp.Or(git.Root(dir), dir), pattern)}
		if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			paths = append(paths, filepath.Join(home, rest))
		} else if filepath.IsAbs(pattern) {
			paths = append(paths, pattern)
		}
		for _, path := range paths {
			relative, _ := filepath.Rel(base, config.Canonical(path))      // both are absolute
			if wildcard.Match(path, dir+"/") || config.Within(dir, path) { // it covers all of the workspace
				relative = "*"
			}
			rules.add(r.Permission, opencode.Deny, relative, relative+"/*")
		}
	}
	return slices.Compact(rules)
}
