// Command opencode-gateway hands whole tasks to OpenCode agents, for MCP clients.
package main

import (
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/cli"
)

func main() { os.Exit(cli.Main()) }
