package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Template reports whether a path names a file such as .env.example, from which a secret is made.
func Template(p string) bool {
	return slices.ContainsFunc(exceptions, func(pattern string) bool {
		ok, _ := path.Match(pattern, strings.ToLower(path.Base(p)))
		return ok
	})
}

var (
	// setting matches a name and its value on one line, as .env, INI, TOML and YAML files have them.
	setting = regexp.MustCompile(`(?m)([\w.-]+)[ \t]*[=:][ \t]*["']?([^\s"']+(?: [^\s"'#][^\s"']*)*)`)
	// unbroken matches what may be a key under any name, or a line of one.
	unbroken = regexp.MustCompile(`[A-Za-z0-9+/]{20,}`)
	// guessable matches a value that any other file could hold by chance.
	guessable = regexp.MustCompile(`^(.{0,7}|[a-z_-]{0,15}|\$\{?\w+\}?)$`)
)

// Values returns the texts by which a part of a secret file is known elsewhere. Its other settings, such as a port, are not.
// A credential that could be a common word comes with its name.
func Values(content string) (values []string) {
	for _, match := range setting.FindAllStringSubmatch(content, -1) {
		switch k, value := kindOf(match[1]), match[2]; {
		case !k.holds(value, true) || strings.HasPrefix(value, "$") || strings.HasPrefix(value, "-----BEGIN"):
		case guessable.MatchString(value):
			values = append(values, match[0])
		default:
			values = append(values, value)
		}
	}
	for _, f := range fieldsIn(content, sent) {
		if value := content[f.start:f.end]; !guessable.MatchString(value) && !strings.HasPrefix(value, "-----BEGIN") {
			values = append(values, value)
		}
	}
	for _, value := range unbroken.FindAllString(content, -1) {
		if random(value) && strings.Count(value, "/") <= len(value)/12 {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
