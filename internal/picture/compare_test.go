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
