package browser

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

func TestFlags(t *testing.T) {
	got := flags(config.Browser{Args: []string{"--enable-features=Mine"}}, config.Env{"DISPLAY": ":0"})
	if !slices.Contains(got, "--enable-features=CDPScreenshotNewSurface,DisableProcessReuse,Mine") {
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
