// Command opencode-browser is the broker, and the command line for the people
// whose browser it runs.
package main

import (
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/front/cli"
)

func main() { os.Exit(cli.Main()) }
