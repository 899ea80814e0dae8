package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// maxInlineImage stays under what model providers accept, once in base64.
const maxInlineImage = 3 << 20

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
func staged(run func(*call, context.Context) (string, error)) func(*call, context.Context) (string, error) {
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

func (c *call) takeSnapshot(ctx context.Context) (string, error) {
	path := c.Args.String("filePath")
	delete(c.Args, "filePath") // the file is to hold our text, not the worker's
	o, err := c.perform(ctx, nil)
	if err != nil {
		return "", err
	}
	if path != "" {
		return save(path, []byte(o.snapshot()+"\n"))
	}
	return o.snapshot(), nil
}

var imageFormats = map[string]string{".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}

// takeScreenshot has the worker write to its own directory: given the model's
// path, it would change the extension.
func (c *call) takeScreenshot(ctx context.Context) (string, error) {
	path := c.Args.String("filePath")
	format := cmp.Or(c.Args.String("format"), imageFormats[strings.ToLower(filepath.Ext(path))], "png")
	var scratch string
	_, err := c.perform(ctx, func(w Worker, args action.Args) {
		scratch = filepath.Join(w.Dir(), "screenshot."+format)
		args["format"], args["filePath"] = format, scratch
	})
	if err != nil {
		return "", err
	}
	image, err := os.ReadFile(scratch)
	if err != nil {
		return "", err
	}
	_ = os.Remove(scratch)
	if path == "" && len(image) > maxInlineImage {
		path = c.s.outputPath("screenshot", "."+format)
	}
	if path != "" {
		return save(path, image)
	}
	c.images = append(c.images, ipc.Image{MIMEType: "image/" + format, Data: image})
	return "Screenshot taken.", nil
}

func (c *call) evaluateScript(ctx context.Context) (string, error) {
	o, err := c.perform(ctx, nil)
	if _, fenced, ok := strings.Cut(o.message(), "```json\n"); ok {
		return strings.TrimSuffix(fenced, "\n```"), err
	}
	return o.message(), err
}

// tracing runs an action that needs the browser's one trace recorder. It asks
// first: the worker would blank the page before it found the recorder taken.
func tracing(run func(*call, context.Context) (string, error)) func(*call, context.Context) (string, error) {
	return func(c *call, ctx context.Context) (string, error) {
		t, _, err := c.tab()
		if err != nil {
			return "", err
		}
		l, _, err := c.prepare(ctx, t)
		if err != nil {
			return "", err
		}
		release, ok := l.view.ReserveTracing()
		if !ok {
			return "", fault.New(fault.Busy, "another session is recording a trace, and the browser can record only one").Advise("Try again in a little while.")
		}
		defer release()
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
