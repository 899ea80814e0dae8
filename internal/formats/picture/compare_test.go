package picture

import (
	"image"
	"image/color"
	"image/draw"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyPatchOnAPlainPictureIsFoundExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side, shade := rapid.IntRange(0, 60), rapid.Uint8Range(0, 245)
		patch := image.Rect(side.Draw(t, "x0"), side.Draw(t, "y0"), side.Draw(t, "x1"), side.Draw(t, "y1"))
		plain := shade.Draw(t, "plain")
		older, newer := image.NewGray(image.Rect(0, 0, 60, 60)), image.NewGray(image.Rect(0, 0, 60, 60))
		draw.Draw(older, older.Rect, image.NewUniform(color.Gray{plain}), image.Point{}, draw.Src)
		copy(newer.Pix, older.Pix)
		draw.Draw(newer, patch, image.NewUniform(color.Gray{plain + 10}), image.Point{}, draw.Src)
		d := Compare(older, newer)
		if d.Pixels != patch.Dx()*patch.Dy() || !patch.Empty() && (len(d.Regions) != 1 || d.Regions[0] != patch) {
			t.Fatalf("%d pixels in %v", d.Pixels, d.Regions)
		}
	})
}

func TestAThinLineDiffersByItsColourAndNotByMovingALittle(t *testing.T) {
	lines := func(colours ...color.Color) image.Image {
		m := image.NewRGBA(image.Rect(0, 0, 20, 10))
		draw.Draw(m, m.Rect, image.White, image.Point{}, draw.Src)
		for i, c := range colours {
			draw.Draw(m, image.Rect(0, 4+i, 20, 5+i), image.NewUniform(c), image.Point{}, draw.Src)
		}
		return m
	}
	black := lines(color.Black)
	for name, c := range map[string]struct {
		older, newer image.Image
		want         int
	}{
		"to dark red":      {black, lines(color.RGBA{0x77, 0, 0, 255}), 20},
		"to gray":          {black, lines(color.Gray{0x77}), 20},
		"from gray to red": {lines(color.Gray{0x88}), lines(color.RGBA{0xbb, 0x55, 0x55, 255}), 20},
		"moved by a third": {black, lines(color.Gray{85}, color.Gray{170}), 0},
	} {
		if there, back := Compare(c.older, c.newer), Compare(c.newer, c.older); there.Pixels != c.want || back.Pixels != c.want {
			t.Errorf("%s: %d pixels, and %d the other way", name, there.Pixels, back.Pixels)
		}
	}
}
