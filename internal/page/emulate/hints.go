package emulate

import (
	"regexp"
	"strings"

	"github.com/chromedp/cdproto/emulation"
)

var (
	chromeVersion = regexp.MustCompile(`\bChrome/((\d+)[\d.]*)`)
	androidDevice = regexp.MustCompile(`Android ([\d.]+); (?:[a-z]{2}-[a-zA-Z]{2}; )?(.*?)(?: Build/[^)]*)?\) Apple`)
	// platforms has what a user agent calls each, and then what its hints do. Android's also says Linux.
	platforms = [][2]string{{"Android", "Android"}, {"Windows", "Windows"}, {"Macintosh", "macOS"}, {"CrOS", "Chrome OS"}, {"Linux", "Linux"}}
)

// hintsFor returns the client hints that go with a user agent. Only Chromium's kin send any.
func hintsFor(userAgent string) *emulation.UserAgentMetadata {
	version := chromeVersion.FindStringSubmatch(userAgent)
	if version == nil {
		return nil
	}
	hints := &emulation.UserAgentMetadata{Mobile: strings.Contains(userAgent, " Mobile")}
	brand := "Google Chrome"
	if strings.Contains(userAgent, " Edg") {
		brand = "Microsoft Edge"
	}
	for _, name := range []string{"Chromium", brand} {
		hints.Brands = append(hints.Brands, &emulation.UserAgentBrandVersion{Brand: name, Version: version[2]})
		hints.FullVersionList = append(hints.FullVersionList, &emulation.UserAgentBrandVersion{Brand: name, Version: version[1]})
	}
	for _, names := range platforms {
		if hints.Platform == "" && strings.Contains(userAgent, names[0]) {
			hints.Platform = names[1]
		}
	}
	if device := androidDevice.FindStringSubmatch(userAgent); device != nil {
		hints.PlatformVersion, hints.Model = device[1], device[2]
	}
	return hints
}
