package config

import (
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Brand is a browser of the Chromium family. It names the default profile.
type Brand string

// Chromium is also what a browser of no known brand is taken for.
const Chromium Brand = "chromium"

func (p *parser) findBrowser() (string, Brand, error) {
	if name := p.value("EXECUTABLE"); name != "" {
		if strings.ContainsRune(name, filepath.Separator) {
			name = p.path("EXECUTABLE")
		}
		if path, ok := p.env.LookPath(name); ok {
			return path, Chromium, nil
		}
		return "", "", fault.New(fault.BrowserNotFound, "%sEXECUTABLE is %s, which is not a program", Prefix, text.Quote(name, 300)).
			Advise("Set it to the browser's full path, or unset it to have one detected.")
	}
	for _, name := range []string{"chromium", "chromium-browser"} {
		if path, ok := p.env.LookPath(name); ok {
			return path, Chromium, nil
		}
	}
	return "", "", fault.New(fault.BrowserNotFound, "Chromium is not installed").
		Advise("Install it, or set %sEXECUTABLE to a browser's path.", Prefix)
}
