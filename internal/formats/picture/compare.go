// Package picture compares screenshots, and draws on them. It knows nothing of pages.
package picture

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"slices"
)

const (
	// unseen is a difference in one channel that nobody sees.
	unseen = 4
	// cell is how near differing pixels are that count as one region.
	cell = 16
)

// Difference is how one picture differs from another. What only one of them covers differs.
type Difference struct {
	// Pixels differ, of Total. Noise counts those that were put down to anti-aliasing.
	Pixels, Total, Noise int
	// Regions hold them all, the largest first.
	Regions []image.Rectangle
	// Marked is the newer one faded, with them in red.
	Marked *image.RGBA
}

func rgba(m image.Image) *image.RGBA {
	flat := image.NewRGBA(m.Bounds().Sub(m.Bounds().Min))
	draw.Draw(flat, flat.Rect, m, m.Bounds().Min, draw.Src)
	return flat
}

// Compare finds what has changed.
func Compare(older, newer image.Image) Difference {
	a, b := rgba(older), rgba(newer)
	d, both := Difference{Marked: image.NewRGBA(a.Rect.Union(b.Rect))}, a.Rect.Intersect(b.Rect)
	cells := map[image.Point]image.Rectangle{}
	for y := range d.Marked.Rect.Dy() {
		for x := range d.Marked.Rect.Dx() {
			at, c := image.Pt(x, y), b.RGBAAt(x, y)
			if !at.In(a.Rect) && !at.In(b.Rect) {
				continue
			}
			d.Total++
			gray := uint8(191 + (int(c.R)+int(c.G)+int(c.B))/12)
			d.Marked.SetRGBA(x, y, color.RGBA{gray, gray, gray, 255})
			switch apart := distance(a.RGBAAt(x, y), c); {
			case at.In(both) && apart <= unseen:
			case at.In(both) && antiAliased(a, b, at):
				d.Noise++
			default:
				d.Pixels++
				d.Marked.SetRGBA(x, y, color.RGBA{255, 0, 0, 255})
				cells[at.Div(cell)] = cells[at.Div(cell)].Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	d.Regions = join(cells)
	return d
}

func channels(c color.RGBA) [3]int { return [3]int{int(c.R), int(c.G), int(c.B)} }

func distance(a, b color.RGBA) (most int) {
	for i, value := range channels(a) {
		most = max(most, value-channels(b)[i], channels(b)[i]-value)
	}
	return most
}

// antiAliased reports whether a pixel's change is that of an edge which has moved by under half a pixel.
// That changes it by under half of the contrast, and brings in no new colour.
func antiAliased(a, b *image.RGBA, at image.Point) bool {
	was, is := a.RGBAAt(at.X, at.Y), b.RGBAAt(at.X, at.Y)
	before, after, apart := spanAround(a, at), spanAround(b, at), distance(was, is)
	if 2*apart > max(before.contrast(), after.contrast()) || min(before.contrast(), after.contrast()) <= apart/2 {
		return false
	}
	return before.holds(is) && after.holds(was) || inkMoved(a, b, at)
}

// span is the range of each channel among some pixels.
type span struct{ low, high [3]int }

func spanAround(m *image.RGBA, at image.Point) span {
	s := span{low: [3]int{255, 255, 255}}
	around := image.Rect(-1, -1, 2, 2).Add(at).Intersect(m.Rect)
	for y := around.Min.Y; y < around.Max.Y; y++ {
		for x := around.Min.X; x < around.Max.X; x++ {
			for i, value := range channels(m.RGBAAt(x, y)) {
				s.low[i], s.high[i] = min(s.low[i], value), max(s.high[i], value)
			}
		}
	}
	return s
}

func (s span) contrast() int {
	return max(s.high[0]-s.low[0], s.high[1]-s.low[1], s.high[2]-s.low[2])
}

// holds allows a sixteenth of the contrast, by which two drawings of one shape may differ.
func (s span) holds(c color.RGBA) bool {
	slack := s.contrast() / 16
	for i, value := range channels(c) {
		if value < s.low[i]-slack || value > s.high[i]+slack {
			return false
		}
	}
	return true
}

// inkMoved reports whether the pixels around a place have gained much of what they have lost. A thin line
// that moves gets paler and wider. One that changes its colour changes all of its pixels the same way.
func inkMoved(a, b *image.RGBA, at image.Point) bool {
	var gained, lost [3]int
	around := image.Rect(-2, -2, 3, 3).Add(at).Intersect(a.Rect).Intersect(b.Rect)
	for y := around.Min.Y; y < around.Max.Y; y++ {
		for x := around.Min.X; x < around.Max.X; x++ {
			was := channels(a.RGBAAt(x, y))
			for i, is := range channels(b.RGBAAt(x, y)) {
				gained[i], lost[i] = gained[i]+max(0, is-was[i]), lost[i]+max(0, was[i]-is)
			}
		}
	}
	var moved, changed int
	for i := range gained {
		moved, changed = moved+min(gained[i], lost[i]), changed+max(gained[i], lost[i])
	}
	return 4*moved >= changed
}

// join merges the cells that touch.
func join(cells map[image.Point]image.Rectangle) (regions []image.Rectangle) {
	for start := range cells { // which skips those that have been deleted
		var region image.Rectangle
		for queue := []image.Point{start}; len(queue) > 0; queue = queue[1:] {
			if part, ok := cells[queue[0]]; ok {
				region = region.Union(part)
				delete(cells, queue[0])
				for i := range 9 {
					queue = append(queue, queue[0].Add(image.Pt(i%3-1, i/3-1)))
				}
			}
		}
		regions = append(regions, region)
	}
	slices.SortFunc(regions, func(a, b image.Rectangle) int {
		return cmp.Or(b.Dx()*b.Dy()-a.Dx()*a.Dy(), a.Min.Y-b.Min.Y, a.Min.X-b.Min.X)
	})
	return regions
}
