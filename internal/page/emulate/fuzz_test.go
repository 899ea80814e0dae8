package emulate

import (
	"math"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, given := range []string{"390x844x3,mobile", "59.91,10.75", `{"X-Test": "yes"}`} {
		f.Add(given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		if v, err := ParseViewport(given); err == nil && !(v.Width > 0 && v.Height > 0 && v.Scale > 0 && v.Scale <= maxScale) {
			t.Errorf("got %+v", v)
		}
		if p, err := ParsePosition(given); err == nil && !(math.Abs(p.Latitude) <= 90 && math.Abs(p.Longitude) <= 180) {
			t.Errorf("got %+v", p)
		}
		headers, _ := ParseHeaders(given)
		for name, value := range headers {
			if strings.ContainsAny(name+value, "\r\n") {
				t.Errorf("got %q", headers)
			}
		}
	})
}
