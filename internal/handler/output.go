package handler

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
)

// Output is a session's directory for the files that the model did not name.
type Output string

// Path names a new file or directory in it.
func (o Output) Path(kind, extension string) string {
	return filepath.Join(config.Canonical(string(o)), kind+time.Now().Format("-20060102-150405-")+strings.ToLower(rand.Text()[:4])+extension)
}

// SaveText keeps a reply that was too long, and returns its path.
func (o Output) SaveText(content string) (string, error) {
	saved, err := save(o.Path("output", ".txt"), []byte(content))
	return string(saved), err
}

func save(path string, data []byte) (reply.Saved, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return "", fileFailed(err)
	}
	return reply.Saved(path), nil
}

func fileFailed(err error) error {
	return fault.New(fault.ActionFailed, "%v", err).Advise("Give another path.")
}
