package browser

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func TestFlags(t *testing.T) {
	got := flags(config.Browser{Args: []string{"--enable-features=Mine"}}, config.Env{"DISPLAY": ":0"})
	if !slices.Contains(got, "--enable-features=CDPScreenshotNewSurface,DisableProcessReuse,WebMCP,Mine") {
		t.Errorf("the features are not merged: %v", got)
	}
	if slices.Contains(got, "--no-sandbox") != (os.Geteuid() == 0) {
		t.Errorf("user %d gets %v", os.Geteuid(), got)
	}
}

// database has one row, of a text and a blob.
func database(text, blob string) []byte {
	file := make([]byte, 1024)
	file[16] = 2 // pages of 512 bytes
	copy(file[512:], []byte{0x0d, 0, 0, 0, 1, 0, 0, 0, 0, 100})
	copy(file[612:], append([]byte{99, 1, 3, byte(13 + 2*len(text)), byte(12 + 2*len(blob))}, text+blob...))
	return file
}

func TestOnlyABlobWithTheMarkNeedsAKeyring(t *testing.T) {
	if !hasKeyringCookie(database("name", "v11secret")) || hasKeyringCookie(database("v11name", "v10..v11")) {
		t.Error("the rows are misread")
	}
}

func FuzzCookieDatabase(f *testing.F) {
	f.Add(database("name", "v10secret"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if hasKeyringCookie(file) && !bytes.Contains(file, []byte("v11")) && !bytes.Contains(file, []byte("v12")) {
			t.Error("found a mark that is not there")
		}
	})
}

func TestABrowserThatIsTooOldIsNamed(t *testing.T) {
	for product, refused := range map[string]bool{"Chrome/145.0.7632.6": true, "HeadlessChrome/99.0.1": true, "Chrome/146.0.1.2": false, "Edg/156.0.1.2": false, "Odd": false} {
		if err := tooOld(product); (err != nil) != refused || refused && !strings.Contains(err.Error(), "oldest that works is version 146") {
			t.Errorf("%s: got %v", product, err)
		}
	}
}

func TestOnAMacALockGoesByItsProcessAlone(t *testing.T) {
	profile := t.TempDir()
	if err := os.Symlink("Anns-MacBook.local-0", filepath.Join(profile, "SingletonLock")); err != nil {
		t.Fatal(err)
	}
	onLinux, _ := lockOf("linux", profile)
	if onMac, pid := lockOf("darwin", profile); onLinux != "Anns-MacBook.local" || onMac != "" || pid != 0 {
		t.Errorf("got %q, and on a Mac %q and %d", onLinux, onMac, pid)
	}
}
