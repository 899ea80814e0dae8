package profile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
)

// Template is a new agent's file.
const Template = `---
description: Say in a line what this agent is for
# model: provider/model
# It can read, search and use the web. In a project's file these can only take away.
allow_edits: false
allow_bash: false
allow_browser: false
---
Say here how the agent should work, and what it should report.
`

type agentFile struct {
	Description string `yaml:"description"`
	Model       string `yaml:"model"`
	Overrides   `yaml:",inline"`
	// These two are OpenCode's own, and their order matters.
	Tools      yaml.Node      `yaml:"tools"`
	Permission yaml.Node      `yaml:"permission"`
	Rest       map[string]any `yaml:",inline"`

	denied []opencode.Rule
	prompt string
}

var (
	fenced = regexp.MustCompile(`(?ms)\A\s*---[ \t]*$(.*?)(^---[ \t]*$|\z)`)
	// restricting is a key that may have been meant to take a permission away.
	restricting = regexp.MustCompile(`(?i)^(allow|disallow|deny|perm|tool|disable|read_?only)`)
	// stray is such a key in the prompt: one of ours, or one that a fence or a block marks as YAML.
	stray = regexp.MustCompile(`(?mi)^[ \t]*"?allow_(edits|bash|browser)"?[ \t]*[:=]|^(permissions?|tools):[ \t]*(\{|\n[ \t]+\S+:[ \t]*(deny|ask|allow|false|true|$))|^[-–—+]+[ \t]*\n(\w+:.*\n)*(permissions?|tools):`)
)

// parse ignores keys that it does not know, so that an agent of OpenCode's own can be
// copied in, unless one may have been meant as a restriction.
func parse(source string) (f agentFile, err error) {
	f.prompt = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(source)
	match := fenced.FindStringSubmatch(f.prompt)
	if match != nil {
		if f.prompt = f.prompt[len(match[0]):]; match[2] == "" {
			return f, errors.New("the front matter has no closing ---")
		} else if err := yaml.Unmarshal([]byte(match[1]), &f); err != nil {
			return f, err
		}
	}
	if stray.MatchString(f.prompt) {
		return f, errors.New("its permissions are not in front matter, so they would not hold; put them at the very top, between two lines of ---")
	}
	for key, value := range f.Rest {
		if restricting.MatchString(key) && (key != "disable" || value != false) {
			return f, fmt.Errorf("%s would not hold; there are only allow_edits, allow_bash, allow_browser, permission and tools", key)
		}
	}
	return f, f.restrict()
}

// restrict turns OpenCode's keys into denials. Nobody is there to ask, and an allow grants nothing.
func (f *agentFile) restrict() error {
	if f.Tools.Kind != 0 && f.Tools.Kind != yaml.MappingNode {
		return errors.New("tools as a list would not hold; turn tools off, as in tools: {bash: false}")
	}
	for _, node := range []*yaml.Node{&f.Tools, &f.Permission} {
		for name, patterns := range pairs(node) {
			for pattern, action := range pairs(patterns) {
				if err := f.add(name, pattern, action.Value); err != nil {
					return fmt.Errorf("line %d of the front matter: %w", action.Line-1, err)
				}
			}
		}
	}
	return nil
}

// pairs yields a mapping's keys and values in order. Anything else stands for every key.
func pairs(node *yaml.Node) func(yield func(string, *yaml.Node) bool) {
	return func(yield func(string, *yaml.Node) bool) {
		if node.Kind != yaml.MappingNode {
			_ = node.Kind != 0 && yield("*", node)
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0].Value, pair[1]) {
				return
			}
		}
	}
}

// permissionOf has the names that are not their own permission.
var permissionOf = map[string]string{"write": "edit", "patch": "edit", "apply_patch": "edit", "multiedit": "edit", "shell": opencode.Shell, "browser": browserTools}

func (f *agentFile) add(name, pattern, action string) error {
	name = strings.ToLower(name)
	r := opencode.Rule{Permission: cmp.Or(permissionOf[name], name), Pattern: pattern, Action: opencode.Deny}
	switch strings.ToLower(action) {
	case "deny", "ask", "false", "no", "off":
		f.denied = append(f.denied, r)
		if pattern == "*" && r.Permission == "webfetch" { // or it could still reach the web
			r.Permission = "websearch"
			f.denied = append(f.denied, r)
		}
	case "allow", "true", "yes", "on":
		if slices.ContainsFunc(f.denied, func(d opencode.Rule) bool {
			return wildcard.Match(d.Permission, r.Permission) && wildcard.Match(d.Pattern, pattern)
		}) {
			return fmt.Errorf("%s is allowed after it is denied, and an agent's file can make no exception; take one out, or put both under agent.gateway.permission in OpenCode's configuration", name)
		}
	default:
		return fmt.Errorf("%s must be deny, ask, allow, true or false", name)
	}
	return nil
}
