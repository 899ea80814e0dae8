package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Rules say which files are out of bounds. As JSON they are options of plugin/gateway.
type Rules struct {
	// Paths are [wildcard] patterns for secrets' paths from the workspace.
	Paths []string `json:"paths"`
	// Names are for the last part of a secret's path, unless one of Exceptions matches that.
	Names      []string `json:"names"`
	Exceptions []string `json:"exceptions"`
	// Extra are those of Paths that the user has added. They hold whatever is Unprotected.
	Extra []string `json:"extra"`
	// Unprotected are patterns for paths that the user says are no secrets.
	Unprotected []string `json:"unprotected"`
	// Private holds absolute paths that are never to be used.
	Private []string `json:"private"`
	// Outside holds the directories that may be used besides the workspace.
	Outside []string `json:"outside"`

	// own are those of Private that are not the user's secrets, but the files of this program, OpenCode and the browser.
	own []string
}

// NewRules returns the browser's rules for secrets, and the user's own.
func NewRules(s *settings.Settings) *Rules {
	r := &Rules{Extra: []string{}, Private: s.Private(), Outside: append([]string{}, s.Security.AllowedDirectories...)}
	r.own = append(s.Private(), config.Canonical(s.WorktreesDir()))
	var whole []string // with all that is in them
	whole, r.Names, r.Exceptions = secret.Patterns()
	for _, pattern := range s.Security.ExtraProtectedPatterns {
		if pattern = s.Expand(strings.TrimSpace(pattern)); filepath.IsAbs(pattern) {
			r.Private = append(r.Private, config.Canonical(strings.TrimRight(pattern, "/*")))
		}
		r.Extra = append(r.Extra, everywhere(pattern)...)
	}
	r.Paths, r.Unprotected = append(everywhere(whole...), r.Extra...), everywhere(s.Security.UnprotectedPatterns...)
	return r
}

// everywhere returns patterns for names or paths at any depth, and for all that is in them.
func everywhere(names ...string) []string {
	patterns := []string{}
	for _, name := range names {
		name = plain(strings.TrimSpace(name))
		patterns = slices.Concat(patterns, anywhere(name), anywhere(name+"/*"))
	}
	return patterns
}

func anywhere(pattern string) []string {
	if strings.HasPrefix(pattern, "*") {
		return []string{pattern}
	}
	return []string{pattern, "*/" + pattern}
}

// plain rewrites a pattern that is written as for .gitignore, so that it matches no less.
func plain(pattern string) string {
	pattern = strings.TrimPrefix(filepath.Clean("/"+pattern), "/")
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "**/"), "/**")
	return strings.NewReplacer("**/", "*", "**", "*").Replace(pattern)
}

// Denied returns the patterns that can be OpenCode's own rules. A name that ends in *
// cannot, since there it would match a directory such as credentials-api too.
func (r *Rules) Denied() []string {
	if len(r.Unprotected) > 0 { // a rule that allowed those would also undo the user's own
		return r.Extra
	}
	patterns := slices.Clone(r.Paths)
	for _, name := range r.Names {
		if !strings.HasSuffix(name, "*") {
			patterns = append(patterns, anywhere(name)...)
		}
	}
	return patterns
}

func (r *Rules) protects(relative string) bool {
	matches := func(pattern string) bool { return wildcard.Match(strings.ToLower(pattern), strings.ToLower(relative)) }
	return secret.Path(relative) && !slices.ContainsFunc(r.Unprotected, matches) || slices.ContainsFunc(r.Extra, matches)
}
