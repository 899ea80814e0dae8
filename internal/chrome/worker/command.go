package worker

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	packageName = "chrome-devtools-mcp"
	// Version is the release of the worker that package.json pins.
	Version = "1.13.0"

	startHint = "The worker needs Node (20.19, 22.12 or later), Bun or OpenCode on the PATH, or a launcher in " + config.Prefix + "DOWNSTREAM_COMMAND."
)

//go:embed preload.cjs
var preload []byte

// launcher is one way to run the worker.
type launcher struct {
	argv []string
	env  config.Env
}

// launchers returns the programs that might run the client's worker, best first.
func launchers(client *config.Config) (found []launcher, err error) {
	env := client.Env.Only(config.Basic, config.Network)
	env["NODE_OPTIONS"] = "--require ./preload.cjs" // a flag would not get through a launcher
	env["CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS"] = "1"
	env["CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS"] = "1"

	candidates := [][]string{append(slices.Clone(client.Downstream), packageName+"@"+Version)}
	if len(client.Downstream) == 0 {
		// After an upgrade, the broker's own copy may be gone.
		self, _ := os.Executable()
		script, err := findScript(self)
		if err != nil && client.Program != "" {
			script, err = findScript(client.Program)
		}
		if err != nil {
			return nil, err
		}
		env["BUN_BE_BUN"] = "1" // which makes OpenCode's binary act as Bun
		candidates = [][]string{
			{"node", "--max-lazy", "--single-threaded-gc", script}, // it starts sooner, in a fifth less memory
			{"bun", "--no-env-file", "--no-install", script},
			{client.OpenCode, "--no-env-file", "--no-install", script},
		}
	}
	for _, argv := range candidates {
		if program, ok := client.Env.LookPath(argv[0]); ok {
			found = append(found, launcher{append([]string{program}, argv[1:]...), env})
		}
	}
	if found == nil {
		return nil, fault.New(fault.WorkerFailed, "%q is not on the PATH", candidates[0][0]).Advise(startHint)
	}
	return found, nil
}

// findScript looks for the pinned package as Node would from a program's directory.
func findScript(program string) (string, error) {
	for dir := config.Canonical(program); dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		root := filepath.Join(dir, "node_modules", packageName)
		// The entry file moves between releases.
		var manifest struct {
			Version string
			Bin     map[string]string
		}
		data, err := os.ReadFile(filepath.Join(root, "package.json"))
		if err == nil && json.Unmarshal(data, &manifest) == nil && manifest.Version == Version {
			return filepath.Join(root, manifest.Bin[packageName]), nil
		}
	}
	return "", fault.New(fault.WorkerFailed, "%s %s is not installed beside %s", packageName, Version, program).
		Advise("Run `make build` in the checkout, or install the package again.")
}
