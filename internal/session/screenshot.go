package session

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	_ "image/jpeg" // for their sizes
	_ "image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// Model providers refuse more than these, the second once it is in base64.
const maxImageSide, maxImageBytes = 2000, 3 << 20

var imageFormats = map[string]string{".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}

// takeScreenshot has the worker write to its own directory: given the model's
// path, it would change the extension.
func (c *call) takeScreenshot(ctx context.Context) (string, error) {
	path := c.Args.String("filePath")
	format := cmp.Or(c.Args.String("format"), imageFormats[strings.ToLower(filepath.Ext(path))], "png")
	var scratch string
	var held *hold
	_, err := c.perform(ctx, c.Action.Name, func(h *hold) action.Args {
		held, scratch = h, filepath.Join(h.link.worker.Dir(), "screenshot."+format)
		c.Args["format"], c.Args["filePath"] = format, scratch
		return c.Args
	})
	if err != nil {
		return "", err
	}
	picture, err := os.ReadFile(scratch)
	if err != nil {
		return "", errWorkerLost // its directory went with it
	}
	_ = os.Remove(scratch)
	if path != "" || c.Lasting {
		return save(cmp.Or(path, c.s.outputPath("screenshot", "."+format)), picture)
	}
	return c.showImage(ctx, held, picture, format)
}

// showImage adds a picture to the reply, scaled down if it is too large.
func (c *call) showImage(ctx context.Context, h *hold, picture []byte, format string) (string, error) {
	header, _, err := image.DecodeConfig(bytes.NewReader(picture))
	small := page.Scaled{Width: header.Width, Height: header.Height}
	fits := func() bool { return max(small.Width, small.Height) <= maxImageSide && len(picture) <= maxImageBytes }
	mimeType := "image/" + format
	if len(picture) > maxImageBytes {
		mimeType = "image/jpeg"
	}
	if err != nil || !fits() { // only the browser reads WebP
		err = c.watch(ctx, h, func(ctx context.Context) (err error) {
			small, err = h.Shrink(ctx, picture, mimeType, maxImageSide)
			return err
		})
	}
	if err == nil && fits() {
		c.reply.images = append(c.reply.images, ipc.Image{MIMEType: mimeType, Data: picture})
		return fmt.Sprintf("Screenshot, %dx%d.", small.Width, small.Height), nil
	}
	saved, saveErr := save(c.s.outputPath("screenshot", "."+format), picture)
	if err != nil || len(small.Data) > maxImageBytes {
		return "The screenshot is too large to show. " + saved, saveErr
	}
	c.reply.images = append(c.reply.images, ipc.Image{MIMEType: mimeType, Data: small.Data})
	return fmt.Sprintf("Screenshot, scaled down from %dx%d. In full: %s", small.Width, small.Height, saved), saveErr
}
