package config

import (
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// bareAddress is a port, perhaps with its host, which would pass for a relative path.
var bareAddress = regexp.MustCompile(`^([^/]*:)?\d+$`)

// attachment is a boolean, a data directory or a loopback address.
var attachment = kind[any]{
	"true, a browser's data directory, or an http:// or ws:// address on loopback", schema{"type": []string{"boolean", "string"}},
	func(in input) (any, bool) {
		if on, ok := boolean.read(in); ok {
			return on, true
		}
		if !strings.Contains(in.text, "://") {
			path, ok := pathOr().read(in)
			return path, ok && !bareAddress.MatchString(in.text)
		}
		u, err := url.Parse(in.text)
		if err != nil {
			return nil, false
		}
		address, _ := netip.ParseAddr(u.Hostname())
		return in.text, (u.Scheme == "http" || u.Scheme == "ws") && (address.IsLoopback() || u.Hostname() == "localhost")
	},
}

// locateRunning is locate for a browser that the person runs. Nothing of ours is written in its
// data directory, so the broker's files are in a profile that no browser opens.
func (c *Config) locateRunning() (*Config, error) {
	named, _ := c.attach.(string)
	places := []string{named}
	switch profile := c.Browser.Profile; {
	case named != "" && profile != "" && Canonical(profile) != Canonical(named):
		return nil, fault.New(fault.ConfigInvalid, "%s and %s name different browsers", c.place("ATTACH"), c.place("PROFILE")).Advise("Leave one out.")
	case named != "":
	case profile != "" && profile != everyday:
		places = []string{profile}
	case c.Browser.Executable != "":
		in, err := c.findBrowser()
		if err != nil {
			return nil, err
		}
		places = []string{in.everyday(c.Env)}
	default:
		places = c.Env.EverydayProfiles()
	}
	for i, place := range places {
		if filepath.IsAbs(place) {
			places[i] = Canonical(place)
		}
	}
	dir := c.Env.configDir()
	if c.home != "" {
		dir = filepath.Join(c.home, "profiles")
	}
	c.Browser.Attach, c.Browser.Profile = places, Canonical(filepath.Join(dir, "attached-"+Key(strings.Join(places, "\n"))))
	c.Paths = c.paths()
	return c, nil
}

// EverydayProfiles returns those of each brand's stable release, however it is installed.
func (e Env) EverydayProfiles() (dirs []string) {
	for _, p := range products {
		for _, box := range []sandbox{{}, {flatpak: p.flatpak}, {snap: string(p.brand)}} {
			dirs = append(dirs, p.everyday(e, box))
		}
	}
	return slices.Compact(dirs)
}
