package worker

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
)

const (
	packageName = "chrome-devtools-mcp"
	// Version is the release of the worker that package.json pins.
	Version = "1.13.0"

	startHint = "The worker needs Node 20.19, 22.12 or newer on the PATH, or a launcher in " + config.Prefix + "DOWNSTREAM_COMMAND."
)

//go:embed preload.cjs
var preload []byte

// command returns how to run a worker whose private directory is dir.
func command(client *config.Config, dir string) ([]string, config.Env, error) {
	if err := os.WriteFile(filepath.Join(dir, "preload.cjs"), preload, 0o600); err != nil {
		return nil, nil, err
	}
	env := client.Env.Only(config.Basic, config.Network)
	env["NODE_OPTIONS"] = "--require ./preload.cjs" // a flag would not get through a launcher
	env["TMPDIR"] = dir
	env["CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS"] = "1"
	env["CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS"] = "1"

	argv := append(slices.Clone(client.Downstream), packageName+"@"+Version)
	if len(client.Downstream) == 0 {
		// After an upgrade, the broker's own copy may be gone.
		self, _ := os.Executable()
		script, err := findScript(self)
		if err != nil && client.Program != "" {
			script, err = findScript(client.Program)
		}
		if err != nil {
			return nil, nil, err
		}
		argv = []string{"node", "--max-lazy", "--single-threaded-gc", script} // it starts sooner, in a fifth less memory
		env["HOME"] = dir                                                     // only a launcher needs the user's, for its cache
	}
	program, ok := client.Env.LookPath(argv[0])
	if !ok {
		return nil, nil, fault.New(fault.WorkerFailed, "%q is not on the PATH", argv[0]).Advise(startHint)
	}
	argv[0] = program
	return argv, env, nil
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
