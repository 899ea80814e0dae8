package engine

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// The agents that plugin/gateway defines. Every profile runs as the first, with
// its own rules and prompt, so a new profile needs no new server.
const workerAgent, moderatorAgent = "gateway", "gateway-moderator"

// The hidden commands of this program that are run for a server: by its plugin, and by its keeper if the gateway dies.
const (
	ReadCommand    = "read-command"
	EndRunsCommand = "end-runs"
)

func program() string {
	path, _ := os.Executable() // then packageRoot fails
	return path
}

type object = map[string]any

// setup is what a server must have been started with.
type setup struct {
	Files      *workspace.Rules `json:"files"`
	FileAccess FileAccess       `json:"fileAccess"`
	Agents     object           `json:"agents"`
	// Reader is the command that reads an agent's shell commands.
	Reader []string `json:"reader"`
}

// newSetup also returns the agents' description, which changes with the rest.
func newSetup(s *settings.Settings, access FileAccess) (_ setup, description string) {
	// The browser does not know the extra patterns, and another's server may serve either front.
	if len(s.Security.ExtraProtectedPatterns) > 0 || s.OpenCode.URL != "" {
		access = NoFiles
	}
	u := setup{Files: workspace.NewRules(s), FileAccess: access, Reader: []string{program(), ReadCommand}}
	// Not the private directories, which differ between replicas.
	shared, _ := json.Marshal([]any{u.Files.Paths, u.Files.Names, u.Files.Exceptions, u.Files.Unprotected, u.Files.Outside, access})
	description = "opencode-gateway " + config.Key(string(shared))
	u.Agents = object{
		workerAgent:    object{"description": description, "mode": "primary", "hidden": true, "disable": false},
		moderatorAgent: object{"description": description, "mode": "primary", "hidden": true, "prompt": "You are a classifier.", "permission": object{"*": "deny"}},
	}
	return u, description
}

// ServerEnv returns the variables, as NAME=value, with which a server for opencode.url must be started.
// It keeps snapshots of its own, for the gateways that do not share a record.
func ServerEnv(s *settings.Settings) ([]string, error) { return serverEnv(s, NoFiles, true) }

func serverEnv(s *settings.Settings, access FileAccess, snapshots bool) ([]string, error) {
	root, err := packageRoot()
	if err != nil {
		return nil, err
	}
	var content object
	given, err := hujson.Standardize([]byte(cmp.Or(os.Getenv("OPENCODE_CONFIG_CONTENT"), "{}")))
	if err != nil || json.Unmarshal(given, &content) != nil || content == nil {
		return nil, problem.New(problem.ConfigInvalid, "OPENCODE_CONFIG_CONTENT is not a JSON object")
	}
	options, _ := newSetup(s, access)
	plugins, _ := content["plugin"].([]any)
	guard := url.URL{Scheme: "file", Path: filepath.Join(root, "plugin", "gateway")} // OpenCode 2 passes over a file
	content["plugin"] = append(plugins, root, []any{guard.String(), options})
	content["snapshot"], content["share"] = snapshots, "disabled"
	data, _ := json.Marshal(content) // plain data
	// A project's own configuration could add plugins, providers and rules.
	return []string{"OPENCODE_CONFIG_CONTENT=" + string(data), "OPENCODE_DISABLE_PROJECT_CONFIG=1"}, nil
}

// packageRoot finds the package in whose bin, or a directory below that, this program is.
func packageRoot() (string, error) {
	bin := filepath.Dir(config.Canonical(program()))
	for _, root := range []string{filepath.Dir(bin), filepath.Dir(filepath.Dir(bin))} {
		if _, err := os.Stat(filepath.Join(root, "plugin", "gateway", "server.js")); err == nil {
			return root, nil
		}
	}
	return "", problem.New(problem.OpenCodeNotAvailable, "%s has been moved away from its plugin; link to it instead, or run `make install`", program())
}
