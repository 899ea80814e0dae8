package handler

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/screenshot"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/picture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxPixels bounds a picture that the broker decodes, at 4 bytes each and several copies.
const maxPixels = 20_000_000

func decodePicture(r io.ReadSeeker, name string) (image.Image, error) {
	size, _, err := image.DecodeConfig(r)
	if size.Width*size.Height > maxPixels {
		return nil, fault.New(fault.InputTooLarge, "%s is %dx%d, which is over %d million pixels", name, size.Width, size.Height, maxPixels/1_000_000).Advise("Use a part of the page.")
	}
	var m image.Image
	if _, _ = r.Seek(0, io.SeekStart); err == nil {
		m, _, err = image.Decode(r)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "%s cannot be read as a picture: %v", name, err).Advise("Give a PNG, as take_screenshot saves one.")
	}
	return m, nil
}

func readPicture(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, output.Failed(err)
	}
	defer func() { _ = f.Close() }()
	return decodePicture(f, path)
}

func encodePicture(m image.Image, format string) []byte {
	var data bytes.Buffer // which takes any write
	if format == "jpeg" {
		_ = jpeg.Encode(&data, m, &jpeg.Options{Quality: 85})
	} else {
		_ = png.Encode(&data, m)
	}
	return data.Bytes()
}

// annotate draws on a screenshot the uids of the controls that show in it, and counts them.
func annotate(ctx context.Context, t *tab.Tab, shot screenshot.Shot, taken screenshot.Picture) (data []byte, count *int, err error) {
	m, err := decodePicture(bytes.NewReader(taken.Data), "the screenshot")
	if err != nil {
		return nil, nil, err
	}
	v, err := t.Tree.Look(ctx)
	if err != nil {
		return nil, nil, err
	}
	var controls []*snapshot.Node
	for n := range snapshot.Outline(v.Tree).All() {
		if n.Operable() || n.Clickable {
			controls = append(controls, n)
		}
	}
	var labels []picture.Label
	for i, place := range screenshot.Places(ctx, t.Page, taken, t.Page.Elements(controls)) {
		if place.Overlaps(m.Bounds()) {
			labels = append(labels, picture.Label{Text: t.Tree.Style().UID(controls[i]), Box: place})
		}
	}
	return encodePicture(picture.Annotate(m, labels, max(1, int(math.Round(taken.Scale)))), shot.Format), new(len(labels)), context.Cause(ctx)
}

// compare saves the new screenshot only if there is a path for it.
func (env *Env) compare(ctx context.Context, t *tab.Tab, older image.Image, taken screenshot.Picture, path string) (reply.Result, error) {
	newer, err := decodePicture(bytes.NewReader(taken.Data), "the screenshot")
	if err != nil {
		return nil, err
	}
	d := picture.Compare(older, newer)
	result := reply.Compared{Was: older.Bounds().Size(), Is: newer.Bounds().Size(), Pixels: d.Pixels, Total: d.Total, Noise: d.Noise, Regions: d.Regions}
	if path != "" {
		result.New, err = env.Output.SaveMasked(path, taken.Data)
	}
	if d.Pixels == 0 || err != nil {
		return result, err
	}
	marked := encodePicture(d.Marked, "png")
	if result.Width, result.Height = d.Marked.Rect.Dx(), d.Marked.Rect.Dy(); !env.NoImages {
		show(ctx, t, &result.Screenshot, marked, "image/png", 1)
	}
	result.Saved, err = env.Output.SaveMasked(env.Output.Path("difference", ".png"), marked)
	if err == nil && env.Replay { // where nobody would read that it differs
		return nil, fault.New(fault.ActionFailed, "the page does not look as it did").Advise("%v", result)
	}
	return result, err
}
