// Command opencode-browser-mcp is the MCP server that an agent's client starts.
// It speaks on standard input and output.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/front/adapter"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func main() {
	options := adapter.Options{Env: config.ParseEnv(os.Environ())}
	flag.BoolVar(&options.Routed, "routed", false, "take each call's session from the OpenCode plugin, not from the connection")
	flag.BoolVar(&options.Direct, "direct", false, "offer each action as its own tool, in place of dispatch and help")
	flag.BoolVar(&options.Compact, "compact", false, "with --direct, offer dispatch and help too; the client must hide one set")
	showVersion := flag.Bool("version", false, "print the version and exit")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: opencode-browser-mcp [flags]\n\nAn MCP server on stdio for a shared browser. Your MCP client starts it.")
		flag.PrintDefaults()
	}
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		flag.Usage()
		os.Exit(2)
	case *showVersion:
		fmt.Println(version.Number)
	default:
		if err := run(options); err != nil {
			fmt.Fprintln(os.Stderr, "opencode-browser-mcp:", err)
			os.Exit(1)
		}
	}
}

func run(options adapter.Options) (err error) {
	// A person may run dozens of these, and each only passes messages on. By default each would keep 4 MB of garbage.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(10)
	if options.Dir, err = os.Getwd(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return adapter.Serve(ctx, os.Stdin, os.Stdout, options)
}
