// Package profile says what each agent is for and what it may do.
//
// What it may do becomes OpenCode's rules and never rests on a prompt. No file of a
// project can add to it.
package profile

import (
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
)

// Grants are what a run may do. The zero value may only talk.
type Grants struct {
	Read    bool `json:"read"`
	Web     bool `json:"web"`
	Edit    bool `json:"edit"`
	Shell   bool `json:"shell"`
	Browser bool `json:"browser"`
	// History is reading git's, without a shell.
	History bool `json:"history,omitzero"`
	// Attended says that someone will answer its questions and its requests for permission.
	Attended bool `json:"-"`
}

// Overrides change grants, where they are not nil.
type Overrides struct {
	Edits   *bool `json:"allow_edits,omitempty" yaml:"allow_edits" jsonschema:"Let it edit files"`
	Bash    *bool `json:"allow_bash,omitempty" yaml:"allow_bash" jsonschema:"Let it run a shell, which can read and write anything"`
	Browser *bool `json:"allow_browser,omitempty" yaml:"allow_browser" jsonschema:"Let it use the user's signed-in browser"`
}

// With returns the grants as the overrides leave them.
func (g Grants) With(o Overrides) Grants {
	for grant, override := range map[*bool]*bool{&g.Edit: o.Edits, &g.Shell: o.Bash, &g.Browser: o.Browser} {
		if override != nil {
			*grant = *override
		}
	}
	return g
}

// Within returns the grants that both have.
func (g Grants) Within(most Grants) Grants {
	return Grants{g.Read && most.Read, g.Web && most.Web, g.Edit && most.Edit, g.Shell && most.Shell, g.Browser && most.Browser, g.History && most.History, g.Attended}
}

// Without returns the grants that these denials leave anything of.
func (g Grants) Without(denied []opencode.Rule) Grants {
	left := func(permission string) bool {
		return !slices.ContainsFunc(denied, func(r opencode.Rule) bool { return r.Pattern == "*" && wildcard.Match(r.Permission, permission) })
	}
	return g.Within(Grants{Read: left("read"), Web: left("webfetch"), Edit: left("edit"), Shell: left(opencode.Shell), Browser: left(browserTools), History: left("git") && left("read")})
}

const browserTools = "browser_*"

// ability is one grant, in words for the model and as OpenCode's permissions.
type ability struct {
	granted     bool
	words       string
	permissions []string
}

func (g Grants) abilities() []ability {
	return []ability{
		{g.Read, "read and search files", []string{"read", "glob", "grep", "skill"}},
		{g.Web, "fetch from the web", []string{"webfetch", "websearch"}},
		{g.Edit, "edit files", []string{"edit"}},
		{g.Shell, "run shell commands", []string{opencode.Shell}},
		{g.History, "read git's history and diffs with the git tool", []string{"git"}},
		{g.Browser, "use the browser", []string{browserTools}},
		{g.Attended, "ask questions", []string{"question"}},
	}
}

// String tells the model, so that it does not waste turns on what will be refused.
func (g Grants) String() string {
	may, mayNot := []string{"answer"}, []string{}
	for _, a := range g.abilities() {
		if a.granted {
			may = append(may, a.words)
		} else if a.permissions[0] != "git" { // a shell has that too
			mayNot = append(mayNot, a.words)
		}
	}
	mayNot = append(mayNot, "use secret files", "leave the workspace", "commit or push")
	return "You may " + strings.Join(may, ", ") + ". You may not " + strings.Join(mayNot, ", ") + "."
}
