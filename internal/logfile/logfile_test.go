package logfile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTwoPrivateFilesHoldTheLatestLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "log")
	line := bytes.Repeat([]byte("x"), MaxSize/5)
	for range 3 { // a later run counts what an earlier one wrote
		f, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		for range 4 {
			if _, err := f.Write(line); err != nil {
				t.Fatal(err)
			}
		}
		_ = f.Close()
	}
	for name, want := range map[string]int64{path: 2 * MaxSize / 5, path + ".1": MaxSize} {
		if info, err := os.Stat(name); err != nil || info.Size() != want || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %+v, %v; want %d private bytes", name, info, err, want)
		}
	}
}
