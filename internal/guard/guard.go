// Package guard decides which files and addresses an action may use.
//
// It answers with the exact path or URL to use, so that what was checked is
// what gets opened.
package guard

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Files resolves paths for one call.
type Files struct {
	env     config.Env
	project string
}

// NewFiles returns the rules for a client with these MCP roots. Its project is
// its working directory if that is a root or there are none, else the first root.
func NewFiles(client *config.Config, roots []string) Files {
	f := Files{env: client.Env, project: client.Dir}
	if len(roots) > 0 && !slices.Contains(roots, client.Dir) {
		f.project = roots[0]
	}
	return f
}

func (f Files) resolve(path string) string {
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" && u.Path != "" {
		path = u.Path
	}
	return config.Canonical(f.env.Abs(f.project, path))
}

// Input returns the full path of a file to read.
func (f Files) Input(path string) (string, error) {
	path = f.resolve(path)
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", f.invalid(path, "does not exist")
	case err != nil:
		return "", f.invalid(path, "cannot be read: "+errors.Unwrap(err).Error())
	case !info.Mode().IsRegular():
		return "", f.invalid(path, "is not a file")
	}
	return path, nil
}

// Output returns the full path of a file to write.
func (f Files) Output(path string) (string, error) {
	directory := strings.HasSuffix(path, "/")
	path = f.resolve(path)
	if info, err := os.Stat(path); directory || err == nil && !info.Mode().IsRegular() {
		return "", f.invalid(path, "is not a file")
	}
	return path, nil
}

// OutputDir returns the full path of a directory to write in.
func (f Files) OutputDir(path string) (string, error) {
	path = f.resolve(path)
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return "", f.invalid(path, "is not a directory")
	}
	return path, nil
}

func (f Files) invalid(path, problem string) error {
	return fault.New(fault.InvalidArguments, "%s %s", text.Quote(path, 400), problem).
		Advise("Give another path. A relative one starts at %s.", text.Quote(f.project, 400))
}

var (
	// A colon followed by a port does not end a scheme.
	bareHost  = regexp.MustCompile(`^(?i)(localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+|\[[0-9a-f:]+\]|[a-z0-9-]+:[0-9]+)(:[0-9]+)?(?:[/?#]|$)`)
	plainHTTP = regexp.MustCompile(`^(?i)(?:(?:.*\.)?localhost|[0-9.]+|\[.*\]|.*:[0-9]+)$`)
	noHost    = regexp.MustCompile(`^(?i)https?:/*$`)
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
)

// URL completes an address as the address bar would: https, or http for a host
// that is local, numeric or has a port.
func URL(address string) (string, error) {
	address = strings.TrimSpace(address)
	if match := bareHost.FindStringSubmatch(address); match != nil {
		if plainHTTP.MatchString(match[1] + match[2]) {
			return "http://" + address, nil
		}
		return "https://" + address, nil
	}
	if !hasScheme.MatchString(address) || noHost.MatchString(address) {
		return "", fault.New(fault.InvalidArguments, "%s is not a URL", text.Quote(address, 200)).
			Advise("Give a full address, such as https://example.com/path.")
	}
	return address, nil
}
