package session

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
)

// outputPath names a new file or directory among the session's own.
func (s *Session) outputPath(kind, extension string) string {
	return filepath.Join(config.Canonical(s.output), kind+time.Now().Format("-20060102-150405-")+strings.ToLower(rand.Text()[:4])+extension)
}

func save(path string, data []byte) (string, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return "", fault.New(fault.ActionFailed, "%v", err).Advise("Give another path.")
	}
	return "Saved to " + path, nil
}

// staged has the worker write an action's files in a directory of the session's,
// and then moves them. Given the model's path the worker would change its
// extension, and so overwrite a file that nobody named.
func staged(run runner) runner {
	return func(c *call, ctx context.Context) (string, error) {
		stage := c.s.outputPath("stage", "")
		var paths []string
		_ = c.Action.Rewrite(c.Args, func(kind action.Kind, path string) (string, error) {
			if kind != action.OutputFile {
				return path, nil
			}
			paths = append(paths, path)
			return filepath.Join(stage, strconv.Itoa(len(paths)-1), "file"+filepath.Ext(path)), nil
		})
		if paths != nil {
			defer func() { _ = os.RemoveAll(stage) }()
		}
		body, err := run(c, ctx)
		for i, path := range paths {
			dir := filepath.Join(stage, strconv.Itoa(i))
			if files, _ := os.ReadDir(dir); len(files) == 1 && err == nil {
				written := filepath.Join(dir, files[0].Name())
				body, err = strings.ReplaceAll(body, written, path), copyTo(path, written)
			}
		}
		return body, err
	}
}

func copyTo(path, source string) error {
	data, err := os.ReadFile(source)
	if err == nil {
		_, err = save(path, data)
	}
	return err
}

func (c *call) savePDF(ctx context.Context, h *hold) (string, error) {
	var pdf bytes.Buffer
	if err := h.PDF(ctx, &pdf); err != nil {
		return "", err
	}
	return save(cmp.Or(c.Args.String("filePath"), c.s.outputPath("page", ".pdf")), pdf.Bytes())
}

// tracing runs an action that needs the browser's one trace recorder. It asks
// first: the worker would blank the page before it found the recorder taken.
func tracing(run runner) runner {
	return func(c *call, ctx context.Context) (string, error) {
		h, err := c.ready(ctx)
		if err != nil {
			return "", err
		}
		release, ok := h.link.view.ReserveTracing()
		if !ok {
			return "", fault.New(fault.Busy, "another session is recording a trace, and the browser can record only one").Advise("Try again in a little while.")
		}
		defer release()
		c.dialogs.answer = func(*cdp.Dialog) (bool, string, bool) { return true, "", true } // a reload must get through
		return run(c, ctx)
	}
}

// noteRecording follows what the worker records after a tool has succeeded.
func (l *link) noteRecording(tool string, args action.Args) {
	switch tool {
	case "performance_start_trace", "performance_stop_trace":
		l.tracing.Store(args["autoStop"] == false)
	case "screencast_start", "screencast_stop":
		l.filming.Store(tool == "screencast_start")
	}
}

// Left to itself, the worker would put these files where they go when it does.

func (c *call) lighthouseAudit(ctx context.Context) (string, error) {
	c.Args["outputDirPath"] = cmp.Or(c.Args.String("outputDirPath"), c.s.outputPath("lighthouse", ""))
	return c.relay(ctx)
}

func (c *call) screencastStart(ctx context.Context) (string, error) {
	c.Args["filePath"] = cmp.Or(c.Args.String("filePath"), c.s.outputPath("screencast", ".mp4"))
	return c.relay(ctx)
}
