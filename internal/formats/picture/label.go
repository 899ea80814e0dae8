package picture

import (
	"image"
	"image/color"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

// Label names a part of a picture.
type Label struct {
	Text string
	Box  image.Rectangle
}

var inks = []color.RGBA{{200, 0, 90, 255}, {0, 90, 200, 255}, {0, 120, 60, 255}, {170, 80, 0, 255}, {110, 40, 190, 255}}

// Annotate returns a copy with a frame around each part, and its text in the same colour, magnified by zoom.
func Annotate(m image.Image, labels []Label, zoom int) image.Image {
	out := rgba(m)
	for i, l := range labels {
		outer := l.Box.Inset(-zoom)
		for _, side := range []image.Rectangle{
			{outer.Min, image.Pt(outer.Max.X, l.Box.Min.Y)}, {image.Pt(outer.Min.X, l.Box.Max.Y), outer.Max},
			{outer.Min, image.Pt(l.Box.Min.X, outer.Max.Y)}, {image.Pt(l.Box.Max.X, outer.Min.Y), outer.Max},
		} {
			draw.Draw(out, side, image.NewUniform(inks[i%len(inks)]), image.Point{}, draw.Src)
		}
	}
	var taken []image.Rectangle
	for i, l := range labels {
		tag := image.NewRGBA(image.Rect(0, 0, 8*len(l.Text)+2, 13))
		draw.Draw(tag, tag.Rect, image.NewUniform(inks[i%len(inks)]), image.Point{}, draw.Src)
		(&font.Drawer{Dst: tag, Src: image.White, Face: inconsolata.Bold8x16, Dot: fixed.P(1, 11)}).DrawString(l.Text)
		taken = append(taken, place(l.Box, tag.Rect.Size().Mul(zoom), out.Rect, taken))
		draw.NearestNeighbor.Scale(out, taken[i], tag, tag.Rect, draw.Src, nil)
	}
	return out
}

// place finds room at one of a box's corners that no other tag has.
func place(box image.Rectangle, size image.Point, within image.Rectangle, taken []image.Rectangle) (at image.Rectangle) {
	box = box.Intersect(within)
	left, right := max(0, min(box.Min.X, within.Max.X-size.X)), box.Max.X-size.X
	for _, corner := range []image.Point{{left, box.Min.Y - size.Y}, {left, box.Max.Y}, {right, box.Min.Y - size.Y}, {right, box.Max.Y}, {left, box.Min.Y}} {
		if at = (image.Rectangle{corner, corner.Add(size)}); at.In(within) && !slices.ContainsFunc(taken, at.Overlaps) {
			break
		}
	}
	return at
}
