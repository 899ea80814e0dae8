package output

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
)

// Stage is a directory of the session's in which the worker writes what is then moved to a path. Given the model's
// own, it would change the extension and so overwrite a file that nobody named, and destroy the old file before it had the new.
type Stage struct {
	writer    Writer
	dir, path string
	// isDir says that the path is a directory for several files.
	isDir bool
}

// Stage returns one for a file, or for a directory of files.
func (g Writer) Stage(path string, isDir bool) Stage {
	return Stage{g, g.Path("stage", ""), path, isDir}
}

// Staged has a worker write to a path, which may be "" for none.
func (g Writer) Staged(path string, isDir bool, write func(path string) (reply.Result, error)) (reply.Result, error) {
	if path == "" {
		return write("")
	}
	s := g.Stage(path, isDir)
	return s.Finish(write(s.Given()))
}

// Given is the path for the worker.
func (s Stage) Given() string {
	_ = os.MkdirAll(s.dir, 0o700) // or the worker says why not
	if s.isDir {
		return s.dir
	}
	return filepath.Join(s.dir, "file"+filepath.Ext(s.path))
}

// Finish moves the files, unless the worker has failed. One whose path has been taken meanwhile stays among the session's own.
func (s Stage) Finish(result reply.Result, err error) (reply.Result, error) {
	defer func() { _ = os.RemoveAll(s.dir) }()
	files, _ := os.ReadDir(s.dir)
	if err != nil || len(files) == 0 {
		return result, err
	}
	report := result.String()
	for _, file := range files {
		from, to := filepath.Join(s.dir, file.Name()), s.path
		if s.isDir {
			to = filepath.Join(s.path, file.Name())
		}
		err := s.writer.Copy(from, to)
		if own := s.writer.Path("recording", filepath.Ext(to)); fault.Has(err, fault.FileExists) && s.writer.Copy(from, own) == nil {
			return nil, fault.From(err).Advise("That is as it was. The new file is %s.", own)
		} else if err != nil {
			return nil, err
		}
		report = strings.ReplaceAll(report, from, to)
	}
	return reply.Report(report), nil
}
