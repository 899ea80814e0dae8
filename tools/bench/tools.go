package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// tool is one MCP server, run on a new profile in home.
type tool struct {
	name    string
	command func(home string, headless bool) *exec.Cmd
	// bin has its programs, if it is a release of ours.
	bin string
	// manual is what a model reads in place of tool definitions, if it uses a command line.
	manual string
	// open loads a page in the fewest calls, and stop ends what the server leaves running.
	open func(c *client, url string) string
	stop func(c *client)
	// forget, if set, clears what one run of a task would leave in the next one's replies.
	forget func(c *client)
}

var tools = []*tool{ours, devtools, playwright, agentBrowser}

func path(relative string) string { return must(filepath.Abs(relative)) }

func chromium() string { return must(exec.LookPath("chromium")) }

// flags are given to every tool's browser.
func flags() []string {
	flags := must(shellquote.Split(testenv.Offline))
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	return flags
}

func projectIn(home string) string { return filepath.Join(home, "project") }

func command(home string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	check(os.MkdirAll(projectIn(home), 0o700) == nil, "cannot write in %s", home)
	cmd.Dir, cmd.Env = projectIn(home), slices.Concat(env, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")})
	return cmd
}

func ourCommand(bin, home, program string, args ...string) *exec.Cmd {
	return command(home, []string{
		"OPENCODE_BROWSER_HOME=" + home, "OPENCODE_BROWSER_HEADLESS=true", "OPENCODE_BROWSER_ARGS=" + testenv.Offline,
	}, filepath.Join(bin, program), args...)
}

// release is this project, as it was built in a directory.
func release(name, bin string) *tool {
	return &tool{
		name: name, bin: bin,
		command: func(home string, headless bool) *exec.Cmd {
			cmd := ourCommand(bin, home, "opencode-browser-mcp")
			cmd.Env = append(cmd.Env, fmt.Sprint("OPENCODE_BROWSER_HEADLESS=", headless))
			return cmd
		},
		open: func(c *client, url string) string { return c.do("navigate_page", args{"url": url}) },
		stop: func(c *client) { _ = ourCommand(bin, c.home, "opencode-browser", "stop").Run() },
	}
}

var ours = release("This project", path("bin"))

// lastRelease builds that, in a directory which remove deletes.
func lastRelease() (last *tool, remove func()) {
	dir := must(os.MkdirTemp("", "bench-release-"))
	remove = func() { _ = os.RemoveAll(dir) }
	if err := testenv.BuildLastRelease(path("."), dir); err != nil {
		remove()
		panic(err)
	}
	return release("The last release", filepath.Join(dir, "bin")), remove
}

var devtools = &tool{
	name: "chrome-devtools-mcp",
	command: func(home string, headless bool) *exec.Cmd {
		arguments := []string{
			fmt.Sprint("--headless=", headless), "--isolated", "--no-usage-statistics", "--no-performance-crux", "--executable-path", chromium(),
		}
		for _, flag := range flags() {
			arguments = append(arguments, "--chrome-arg="+flag)
		}
		return command(home, []string{"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1"}, path("node_modules/.bin/chrome-devtools-mcp"), arguments...)
	},
	open: func(c *client, url string) string { return c.call("navigate_page", args{"pageId": 1, "url": url}) },
}

var playwright = &tool{
	name: "@playwright/mcp",
	command: func(home string, headless bool) *exec.Cmd {
		config := filepath.Join(home, "playwright.json")
		options := args{"args": flags(), "executablePath": chromium(), "headless": headless}
		launch := args{"browser": args{"browserName": "chromium", "launchOptions": options}}
		check(os.WriteFile(config, must(json.Marshal(launch)), 0o600) == nil, "cannot write %s", config)
		return command(home, nil, "node", path("tools/bench/node_modules/@playwright/mcp/cli.js"),
			"--isolated", "--config", config, "--codegen", "none", "--snapshot-mode", "none")
	},
	open: func(c *client, url string) string { return c.call("browser_navigate", args{"url": url}) },
	stop: func(c *client) { c.call("browser_close", args{}) },
}

// It is used through its command line, which costs far fewer tokens than its MCP server.
var agentBrowser = &tool{
	name:   "agent-browser",
	manual: "tools/bench/node_modules/agent-browser/skill-data/core/SKILL.md",
	command: func(home string, headless bool) *exec.Cmd {
		program := path("tools/bench/node_modules/agent-browser/bin/agent-browser-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
		check(os.Chmod(program, 0o755) == nil, "cannot run %s", program)
		env := []string{"AGENT_BROWSER_EXECUTABLE_PATH=" + chromium(), "AGENT_BROWSER_ARGS=" + strings.Join(flags(), "\n"), "AGENT_BROWSER_IDLE_TIMEOUT_MS=60000"}
		if !headless {
			env = append(env, "AGENT_BROWSER_HEADED=true")
		}
		return command(home, env, program, "mcp")
	},
	open:   func(c *client, url string) string { return c.batch([]string{"open", url}) },
	stop:   func(c *client) { c.batch([]string{"close"}) },
	forget: func(c *client) { c.batch([]string{"errors", "--clear"}, []string{"network", "requests", "--clear"}) },
}
