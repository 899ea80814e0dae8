//go:build slow

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSlowCodexsReadOnlySandboxKeepsTheProjectUnchanged(t *testing.T) {
	w := newWorld(t)
	c := w.allowed("codex")
	for sandbox, saves := range map[string]bool{"read-only": false, "workspace-write": true} {
		c.flags = []string{"--sandbox", sandbox}
		s := c.run(browses("navigate_page", args{"url": w.url + "/account"}), browses("take_snapshot", args{"filePath": sandbox + ".txt"}))
		w.equal(strings.Contains(s.results(), "PATH_DENIED"), !saves)
		w.equal(present(filepath.Join(w.project, sandbox+".txt")), saves)
	}
}
