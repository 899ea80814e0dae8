package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/secret"
)

// Rules say which files are out of bounds. The same rules become OpenCode's
// permissions and, as JSON, the options of plugin/gateway.js.
type Rules struct {
	// Secrets are for paths from the workspace. The last that matches decides.
	Secrets []Secret `json:"secrets"`
	// Private holds absolute paths that are never to be used.
	Private []string `json:"private"`
	// Outside holds the directories that may be used besides the workspace.
	Outside []string `json:"outside"`
}

// Secret is a [wildcard] pattern for secrets, or for an exception to those before it.
type Secret struct {
	Pattern string `json:"pattern"`
	Except  bool   `json:"except,omitzero"`
}

// NewRules returns the browser's rules for secrets, and the user's own.
func NewRules(s *settings.Settings) *Rules {
	r := &Rules{Private: s.Private(), Outside: append([]string{}, s.Security.AllowedDirectories...)}
	anywhere := func(except bool, names ...string) {
		for _, name := range names {
			if r.Secrets = append(r.Secrets, Secret{name, except}); !strings.HasPrefix(name, "*") {
				r.Secrets = append(r.Secrets, Secret{"*/" + name, except})
			}
		}
	}
	directories, files, exceptions := secret.Patterns()
	anywhere(false, files...)
	anywhere(true, exceptions...)
	for _, pattern := range s.Security.ExtraProtectedPatterns {
		if pattern = s.Expand(strings.TrimSpace(pattern)); filepath.IsAbs(pattern) {
			r.Private = append(r.Private, config.Canonical(strings.TrimRight(pattern, "/*")))
		}
		directories = append(directories, plain(pattern))
	}
	for _, name := range directories {
		anywhere(false, name, name+"/*")
	}
	return r
}

// plain rewrites a pattern that is written as for .gitignore, so that it matches no less.
func plain(pattern string) string {
	pattern = strings.TrimPrefix(filepath.Clean("/"+pattern), "/")
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "**/"), "/**")
	return strings.NewReplacer("**/", "*", "**", "*").Replace(pattern)
}

func (r *Rules) protects(relative string) bool {
	relative = strings.ToLower(relative)
	for _, s := range slices.Backward(r.Secrets) {
		if wildcard.Match(strings.ToLower(s.Pattern), relative) {
			return !s.Except
		}
	}
	return false
}
