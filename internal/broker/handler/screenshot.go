package handler

import (
	"bytes"
	"cmp"
	"context"
	"image"
	_ "image/jpeg" // for their sizes
	_ "image/png"
	"math"
	"mime"
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/screenshot"

	_ "golang.org/x/image/webp" // so that the size of a WebP screenshot can be read

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
)

// Model providers refuse more than these, the second once it is in base64.
const maxImageSide, maxImageBytes = 2000, 3 << 20

var imageFormats = map[string]string{".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}

func init() { Register(action.TakeScreenshot, takeScreenshot) }

func takeScreenshot(ctx context.Context, env *Env, args action.TakeScreenshotArgs) (reply.Result, error) {
	shot := screenshot.Shot{Format: cmp.Or(args.Format, imageFormats[strings.ToLower(filepath.Ext(args.FilePath))], "png"), FullPage: args.FullPage}
	if named := mime.TypeByExtension(filepath.Ext(args.FilePath)); args.Format == "" && strings.HasPrefix(named, "image/") && named != "image/"+shot.Format {
		return nil, action.TakeScreenshot.Misuse("filePath must end in .png, .jpg or .webp")
	}
	if args.Quality != nil {
		shot.Quality = new(int64(*args.Quality))
	}
	if args.Annotate && shot.Format == "webp" {
		return nil, action.TakeScreenshot.Misuse("annotate needs png or jpeg")
	}
	var older image.Image
	if args.CompareTo != "" {
		var err error
		if older, err = readPicture(args.CompareTo); err != nil {
			return nil, err
		}
	}
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		if args.Element.Given() {
			e, err := env.element(ctx, t, args.Element)
			if err != nil {
				return nil, err
			}
			shot.Element = &e.Element
		}
		taken, err := screenshot.Take(ctx, t.Page, shot)
		if err != nil {
			return nil, err
		}
		result, err := describeScreenshot(shot, taken)
		if err != nil {
			return nil, err
		}
		if env.notePicture(ctx, t, taken.Data); older != nil {
			return env.compare(ctx, t, older, taken, args.FilePath)
		} else if args.Annotate {
			if taken.Data, result.Labels, err = annotate(ctx, t, shot, taken); err != nil {
				return nil, err
			}
		}
		if args.FilePath == "" && !env.NoImages {
			if show(ctx, t, &result, taken.Data, "image/"+shot.Format, taken.Scale) {
				return result, nil
			}
		}
		result.Saved, err = env.Output.SaveMasked(cmp.Or(args.FilePath, env.Output.Path("screenshot", "."+shot.Format)), taken.Data)
		return result, err
	})
}

func describeScreenshot(shot screenshot.Shot, taken screenshot.Picture) (reply.Screenshot, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(taken.Data))
	result := reply.Screenshot{Width: size.Width, Height: size.Height}
	if cut := taken.Cut; cut != nil {
		result.Shown, result.Whole, result.Sideways = cut.Shown, cut.Whole, cut.Sideways
	}
	if !shot.FullPage && shot.Element == nil {
		result.PixelsPerPoint = taken.Scale
	}
	return result, err
}

// show adds a picture to a result, in CSS pixels at most and smaller if it is too large. It reports whether that is
// all that the model needs of it. density is how many of its pixels make a CSS pixel.
func show(ctx context.Context, t *tab.Tab, result *reply.Screenshot, picture []byte, mimeType string, density float64) (enough bool) {
	side := max(result.Width, result.Height)
	wanted := int(math.Round(float64(side) / max(1, density)))
	if side == wanted && side <= maxImageSide && len(picture) <= maxImageBytes {
		result.Image = &reply.Image{MIMEType: mimeType, Data: picture}
		return true
	}
	if len(picture) > maxImageBytes {
		mimeType = "image/jpeg"
	}
	small, err := screenshot.Shrink(ctx, t.Page, picture, mimeType, min(wanted, maxImageSide))
	if result.TooLarge = err != nil || len(small) > maxImageBytes; result.TooLarge {
		return false
	}
	scale := float64(min(wanted, maxImageSide)) / float64(side)
	result.Image, result.PixelsPerPoint = &reply.Image{MIMEType: mimeType, Data: small}, result.PixelsPerPoint*scale
	if enough = side > wanted && wanted <= maxImageSide; enough {
		result.Width, result.Height = int(math.Round(float64(result.Width)*scale)), int(math.Round(float64(result.Height)*scale))
	}
	return enough
}
