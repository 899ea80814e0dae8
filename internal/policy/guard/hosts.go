package guard

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// hostRule is one entry in a list of hosts. Its name may be "*" or start with "*.", and its port may be empty.
type hostRule struct{ name, port string }

func parseRules(list []string) (rules []hostRule) {
	for _, entry := range list {
		parts := url.URL{Host: entry}
		rules = append(rules, hostRule{normalHost(parts.Hostname()), parts.Port()})
	}
	return rules
}

// coversName reports whether it matches all the names that another does.
func (r hostRule) coversName(other string) bool {
	suffix, wild := strings.CutPrefix(r.name, "*")
	return r.name == other || wild && strings.HasSuffix(other, suffix)
}

func normalHost(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	ascii, _ := idna.Punycode.ToASCII(strings.ToLower(strings.TrimSuffix(host, ".")))
	return ascii
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

func hostAndPort(u *url.URL) string { return net.JoinHostPort(normalHost(u.Hostname()), portOf(u)) }

// Listed reports whether a list of hosts has that of an address.
func Listed(list []string, u *url.URL) bool {
	host, port := normalHost(u.Hostname()), portOf(u)
	return slices.ContainsFunc(parseRules(list), func(r hostRule) bool { return r.coversName(host) && cmp.Or(r.port, port) == port })
}

func (g Guard) hostAllowed(u *url.URL) bool {
	return !Listed(g.Limits.BlockedHosts, u) && !slices.ContainsFunc(g.Limits.AllowedHosts, func(list []string) bool { return !Listed(list, u) })
}

// common returns the rules that match what both lists do.
func common(as, bs []hostRule) (both []hostRule) {
	for _, a := range as {
		for _, b := range bs {
			switch port := cmp.Or(a.port, b.port); {
			case port != cmp.Or(b.port, a.port):
			case a.coversName(b.name):
				both = append(both, hostRule{b.name, port})
			case b.coversName(a.name):
				both = append(both, hostRule{a.name, port})
			}
		}
	}
	return both
}

var everything = []hostRule{{name: "*"}}

func (g Guard) allowed() []hostRule {
	allowed := everything
	for _, list := range g.Limits.AllowedHosts {
		allowed = common(allowed, parseRules(list))
	}
	return allowed
}

// Allowed returns one list of the hosts that are on all the lists of allowed ones.
func (g Guard) Allowed() []string {
	hosts := []string{}
	for _, r := range g.allowed() {
		hosts = append(hosts, strings.TrimSuffix(net.JoinHostPort(r.name, r.port), ":"))
	}
	return hosts
}

// SocketRule allows or refuses the WebSockets whose addresses fit a URLPattern.
type SocketRule struct {
	Pattern string
	Refuse  bool
}

// Sockets returns the host rules in that form. The first that fits counts. A socket can write, so one to a host
// that asks is refused until that is among those which the person has approved.
func (g Guard) Sockets(approved ...string) (sockets []SocketRule) {
	emit := func(rules []hostRule, refuse bool) {
		for _, r := range rules {
			host := r.name + "{.}?"
			if strings.Contains(r.name, ":") {
				host = "[" + strings.ReplaceAll(r.name, ":", `\:`) + "]"
			}
			for _, scheme := range []string{"ws", "wss"} { // apart, since each has its own default port
				sockets = append(sockets, SocketRule{scheme + "://" + host + ":" + cmp.Or(r.port, "*") + "/*", refuse})
			}
		}
	}
	emit(parseRules(slices.Concat(g.Limits.BlockedHosts, g.Limits.ReadOnlyHosts)), true)
	emit(common(g.allowed(), parseRules(approved)), false)
	emit(parseRules(g.Limits.AskHosts), true)
	if g.Limits.AllowedHosts != nil {
		emit(g.allowed(), false)
		emit(everything, true)
	}
	return sockets
}
