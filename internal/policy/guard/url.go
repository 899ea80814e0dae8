package guard

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

var (
	// A colon followed by a port does not end a scheme.
	bareHost  = regexp.MustCompile(`^(?i)(localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+|\[[0-9a-f:]+\]|[a-z0-9-]+:[0-9]+)(:[0-9]+)?(?:[/?#]|$)`)
	plainHTTP = regexp.MustCompile(`^(?i)(?:(?:.*\.)?localhost|[0-9.]+|\[.*\]|.*:[0-9]+)$`)
	noHost    = regexp.MustCompile(`^(?i)https?:/*$`)
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
)

// Complete finishes an address as the address bar would: https, or http for a host
// that is local, numeric or has a port.
func Complete(address string) (string, error) {
	address = strings.TrimSpace(address)
	if match := bareHost.FindStringSubmatch(address); match != nil {
		if plainHTTP.MatchString(match[1] + match[2]) {
			return "http://" + address, nil
		}
		return "https://" + address, nil
	}
	if !hasScheme.MatchString(address) || noHost.MatchString(address) {
		return "", fault.New(fault.InvalidArguments, "%s is not a URL", text.Quote(address, 200)).
			Advise("Give a full address, such as https://example.com/path.")
	}
	return address, nil
}

// URL returns the full address to load, if it may be loaded.
func (g Guard) URL(address string) (string, error) {
	address, err := Complete(address)
	if err != nil {
		return "", err
	}
	// A file's address may be relative to the project.
	if rest, ok := strings.CutPrefix(address, "file:"); ok && g.Client != nil {
		if rest = strings.TrimPrefix(rest, "//"); !strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "localhost/") {
			base := url.URL{Scheme: "file", Path: g.Project() + "/"}
			if u, err := base.Parse(rest); err == nil {
				address = u.String()
			}
		}
	}
	return address, g.Allows(address)
}

// Allows reports why a full address may not be loaded, or nil.
func (g Guard) Allows(address string) error {
	refuse := func(problem, advice string) error {
		place, _, _ := strings.Cut(address, "?")
		return fault.New(fault.URLDenied, "%s %s", text.Quote(place, 200), problem).Advise("%s", advice)
	}
	scheme, rest, _ := strings.Cut(address, ":")
	switch scheme = strings.ToLower(scheme); scheme {
	case "view-source", "blob":
		if scheme == "blob" && !strings.HasPrefix(rest, "http") {
			return nil
		}
		return g.Allows(rest)
	case "javascript":
		if err := g.NoScripts(); err != nil {
			return err
		}
	case "data":
		return nil
	case "about":
		if page, _, _ := strings.Cut(strings.ReplaceAll(rest, "?", "#"), "#"); page == "blank" || page == "srcdoc" {
			return nil
		}
	case "file", "http", "https":
		// Only these are read: the rest of an address may hold what Go refuses and a browser does not.
		end := strings.IndexAny(address+"?", "?#")
		if scheme != "file" {
			slashes := len(address) - len(strings.TrimLeft(rest, "/"))
			end = slashes + strings.IndexAny(address[slashes:]+"/", "/?#\\")
		}
		u, err := url.Parse(address[:end])
		switch {
		case err != nil || scheme != "file" && u.Host == "":
			return refuse("cannot be read as an address", "Check its spelling.")
		case scheme == "file":
			_, err := g.permit(cmp.Or(u.Path, "/"), config.ReadAccess)
			return err
		case g.Dashboard != "" && u.Port() == g.Dashboard:
			return refuse("is the person's dashboard", "Use request_user to ask them for something.")
		case !g.hostAllowed(u):
			return refuse("is on a host that the user has ruled out", "Stay on the allowed hosts. The user's allowedHosts and blockedHosts set them.")
		}
		return nil
	}
	return refuse("is not a web page", "Only http, https, file, data and blob addresses and about:blank can be opened.")
}

// HasHostRules reports whether the user has allowed or blocked any hosts.
func (g Guard) HasHostRules() bool { return len(g.Limits.AllowedHosts)+len(g.Limits.BlockedHosts) > 0 }

// Watched returns patterns for the addresses that Allows might refuse. They are few, since every tab's
// requests that fit one are held up, the person's too.
func (g Guard) Watched() []string {
	patterns := append([]string{"file:*"}, patternsFor(g.Limits.BlockedHosts)...)
	if g.Limits.AllowedHosts != nil || slices.Contains(patterns, "*") {
		return []string{"*"}
	} else if g.Dashboard != "" {
		return append(patterns, "http*:"+g.Dashboard+"/*")
	}
	return patterns
}

func patternsFor(hosts []string) (patterns []string) {
	for _, r := range parseRules(hosts) {
		if _, err := netip.ParseAddr(r.name); err == nil { // which can be written in other ways
			return []string{"*"}
		}
		patterns = append(patterns, "*"+strings.TrimPrefix(r.name, "*")+"*")
	}
	return patterns
}
