package emulate

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// SiteOf returns the scheme and the registrable name of a web address, such as https://example.com, or else "".
func SiteOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.Scheme + "://" + registrable(u)
}

// OnSite reports whether an address is on one of some sites. A site that was opened with https has no plain address.
func OnSite(u *url.URL, sites []string) bool {
	name := registrable(u)
	return slices.Contains(sites, "http://"+name) || u.Scheme == "https" && slices.Contains(sites, "https://"+name)
}

func registrable(u *url.URL) string {
	host, _ := idna.Punycode.ToASCII(strings.ToLower(u.Hostname()))
	if name, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return name
	}
	return host // as for localhost, or a number
}
