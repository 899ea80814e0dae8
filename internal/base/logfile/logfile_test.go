package logfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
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

func TestWritersThatFindItFullTogetherRotateItOnce(t *testing.T) {
	for range 200 {
		path := filepath.Join(t.TempDir(), "log")
		var writers sync.WaitGroup
		start := make(chan struct{})
		for range 4 {
			f, err := Open(path)
			if err = errors.Join(err, os.Truncate(path, MaxSize)); err != nil {
				t.Fatal(err)
			}
			writers.Go(func() {
				<-start
				_, _ = f.Write([]byte("x"))
				_ = f.Close()
			})
		}
		close(start)
		writers.Wait()
		if info, err := os.Stat(path + ".1"); err != nil || info.Size() < MaxSize {
			t.Fatalf("the full file is lost: %+v, %v", info, err)
		}
	}
}
