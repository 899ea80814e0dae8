// Package emulate describes what a tab pretends to be, and gives the commands that make it so.
//
// It does no I/O. No command reloads a page, or reaches beyond the tab that it is sent to.
package emulate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp/device"
	"golang.org/x/net/http/httpguts"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Settings are all that a tab emulates. The zero value is nothing.
type Settings struct {
	// Device names the preset that Viewport and UserAgent came from.
	Device   string
	Viewport Viewport
	// Size holds while there is no Viewport. It stands for resizing a window that others share.
	Size                        Viewport
	UserAgent, Locale, Timezone string
	Position                    *Position
	// Network is one of the names in [networks].
	Network     string
	CPUSlowdown float64
	Media       Media
	Headers     map[string]string
	// Passkey says that it has a virtual authenticator.
	Passkey bool
}

// Media holds the value of each media feature, or "".
type Media struct{ ColorScheme, ForcedColors, Contrast, ReducedMotion string }

// Viewport is a screen, in CSS pixels. The zero value is none.
type Viewport struct {
	Width, Height            int
	Scale                    float64
	Mobile, Touch, Landscape bool
}

// Position is a place on Earth, in degrees.
type Position struct{ Latitude, Longitude float64 }

// Screen returns the viewport that is in force.
func (s Settings) Screen() Viewport { return cmp.Or(s.Viewport, s.Size) }

// Resized returns the settings with another size of viewport.
func (s Settings) Resized(width, height int) Settings {
	s.Size = Viewport{Width: width, Height: height, Scale: 1}
	if s.Viewport != (Viewport{}) {
		s.Viewport.Width, s.Viewport.Height = width, height
	}
	return s
}

func (v Viewport) String() string {
	s := fmt.Sprintf("%dx%d", v.Width, v.Height)
	if v.Scale != 1 {
		s += fmt.Sprintf("x%g", v.Scale)
	}
	parts := []string{s}
	for i, set := range []bool{v.Mobile, v.Touch, v.Landscape} {
		if set {
			parts = append(parts, viewportTags[i])
		}
	}
	return strings.Join(parts, ",")
}

// Setting is one thing that is emulated, under its argument's name.
type Setting struct{ Name, Value string }

// List returns what is in force. Of the headers it gives only the names.
func (s Settings) List() []Setting {
	var viewport, position, slowdown, agent, passkey string
	if s.Passkey {
		passkey = "on"
	}
	if s.Screen() != (Viewport{}) {
		viewport = s.Screen().String()
	}
	if s.Position != nil {
		position = fmt.Sprintf("%g,%g", s.Position.Latitude, s.Position.Longitude)
	}
	if s.CPUSlowdown > 1 {
		slowdown = fmt.Sprint(s.CPUSlowdown)
	}
	if preset, _ := Device(s.Device); s.UserAgent != preset.UserAgent {
		agent = s.UserAgent
	}
	return slices.DeleteFunc([]Setting{
		{"device", s.Device}, {"viewport", viewport}, {"userAgent", agent}, {"locale", s.Locale}, {"timezone", s.Timezone},
		{"geolocation", position}, {"networkConditions", s.Network}, {"cpuThrottlingRate", slowdown},
		{"colorScheme", s.Media.ColorScheme}, {"forcedColors", s.Media.ForcedColors},
		{"prefersContrast", s.Media.Contrast}, {"prefersReducedMotion", s.Media.ReducedMotion},
		{"extraHttpHeaders", strings.Join(slices.Sorted(maps.Keys(s.Headers)), " ")}, {"passkey", passkey},
	}, func(s Setting) bool { return s.Value == "" })
}

func invalid(name, given, advice string, args ...any) error {
	return fault.New(fault.InvalidArguments, "emulate: %s cannot be %s", name, text.Quote(given, 80)).Advise(advice, args...)
}

// Device returns the settings of a preset, whose name may be in any case.
func Device(name string) (Settings, error) {
	var names []string
	for preset := device.Reset + 1; preset <= device.MotoG4landscape; preset++ {
		d := preset.Device()
		if names = append(names, d.Name); strings.EqualFold(d.Name, strings.Join(strings.Fields(name), " ")) {
			return Settings{
				Device: d.Name, UserAgent: d.UserAgent,
				Viewport: Viewport{int(d.Width), int(d.Height), d.Scale, d.Mobile, d.Touch, d.Landscape},
			}, nil
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, " landscape") })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(text.Likeness(name, b), text.Likeness(name, a)) })
	return Settings{}, invalid("device", name, "The nearest are %s. Add landscape to turn one, or give a viewport.", strings.Join(names[:5], ", "))
}

const maxSide, maxScale = 16384, 10

var (
	viewportSize = regexp.MustCompile(`^(\d+)x(\d+)(?:x(\d*\.?\d+))?$`)
	viewportTags = []string{"mobile", "touch", "landscape"}
)

// ParseViewport reads WIDTHxHEIGHT[xSCALE][,mobile][,touch][,landscape].
func ParseViewport(given string) (v Viewport, err error) {
	parts := strings.Split(strings.ToLower(strings.ReplaceAll(given, " ", "")), ",")
	if size := viewportSize.FindStringSubmatch(parts[0]); size != nil {
		v.Width, _ = strconv.Atoi(size[1])
		v.Height, _ = strconv.Atoi(size[2])
		v.Scale, _ = strconv.ParseFloat(cmp.Or(size[3], "1"), 64)
	}
	tags := parts[1:]
	v.Mobile, v.Touch, v.Landscape = slices.Contains(tags, "mobile"), slices.Contains(tags, "touch"), slices.Contains(tags, "landscape")
	unknown := slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(viewportTags, tag) })
	if unknown || min(v.Width, v.Height) < 1 || max(v.Width, v.Height) > maxSide || v.Scale <= 0 || v.Scale > maxScale {
		return Viewport{}, invalid("viewport", given, "Write it as 390x844x3,mobile,touch,landscape, of which only the size is needed. A side is at most %d, and the scale %d.", maxSide, maxScale)
	}
	return v, nil
}

// ParsePosition reads LATITUDE,LONGITUDE.
func ParsePosition(given string) (*Position, error) {
	degrees := func(s string, most float64) (float64, bool) {
		n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
		return n, err == nil && n >= -most && n <= most
	}
	first, second, _ := strings.Cut(given, ",")
	latitude, ok := degrees(first, 90)
	if longitude, alsoOK := degrees(second, 180); ok && alsoOK {
		return &Position{latitude, longitude}, nil
	}
	return nil, invalid("geolocation", given, "Write it as 59.91,10.75: a latitude within 90 and a longitude within 180.")
}

// ParseHeaders reads a JSON object. "" is one with no headers.
func ParseHeaders(given string) (map[string]string, error) {
	refusal := fault.New(fault.InvalidArguments, "emulate: extraHttpHeaders is not an object of header names and strings").Advise(`Write it as {"X-Test":"yes"}.`)
	var headers map[string]string
	if given != "" && json.Unmarshal([]byte(given), &headers) != nil {
		return nil, refusal
	}
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, refusal
		}
	}
	return headers, nil
}
