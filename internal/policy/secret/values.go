package secret

import (
	"cmp"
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
	// setting matches a name and its value on one line, as .env, INI, JSON, TOML and YAML files have them.
	setting = regexp.MustCompile(`(?m)([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"']+(?: [^\s"'#][^\s"']*)*)`)
	// record matches the last field of a line of .pgpass or .htpasswd, and login a password as .netrc has it.
	record = regexp.MustCompile(`(?m)^(?:[^\s:=/]+:)*([^\s:=/]+):([^\s:]+)\r?$`)
	login  = regexp.MustCompile(`(?m)(?:^|\s)(password)[ \t]+(\S+)`)
	// unbroken matches what may be a key under any name, or a line of one.
	unbroken = regexp.MustCompile(`[A-Za-z0-9+/]{20,}`)
	// guessable matches a value that any other file could hold by chance.
	guessable = regexp.MustCompile(`^(.{0,7}|[a-z_-]{0,15})$`)
	// reference matches the name of a variable, in a value's place.
	reference = regexp.MustCompile(`^\$\{?[A-Z_]+\}?$`)
)

// Value is a text by which a part of a secret file is known elsewhere.
type Value struct {
	Text string
	// Name is set if Text could be a common word, and must then be on the same line.
	Name string
}

// In reports whether a text holds the value.
func (v Value) In(text string) bool {
	if v.Name == "" || !strings.Contains(text, v.Text) {
		return strings.Contains(text, v.Text)
	}
	for line := range strings.Lines(text) {
		if before, after, named := strings.Cut(line, v.Name); named && strings.Contains(before+"\n"+after, v.Text) {
			return true
		}
	}
	return false
}

// Values returns the credentials in a secret file. Its other settings, such as a port, are none.
func Values(content string) (values []Value) {
	add := func(name, text string) {
		if !guessable.MatchString(text) {
			name = ""
		} else if name == "" {
			return
		}
		if !reference.MatchString(text) && !strings.HasPrefix(text, "-----BEGIN") {
			values = append(values, Value{text, name})
		}
	}
	for _, match := range setting.FindAllStringSubmatch(content, -1) {
		if kindOf(match[1]).holds(match[2], true) {
			add(match[1], match[2])
		}
	}
	for _, match := range append(record.FindAllStringSubmatch(content, -1), login.FindAllStringSubmatch(content, -1)...) {
		add(match[1], match[2])
	}
	for _, f := range fieldsIn(content, sent) {
		add("", content[f.start:f.end])
	}
	for _, text := range unbroken.FindAllString(content, -1) {
		if random(text) && strings.Count(text, "/") <= len(text)/12 {
			add("", text)
		}
	}
	slices.SortFunc(values, func(a, b Value) int { return cmp.Or(strings.Compare(a.Text, b.Text), strings.Compare(a.Name, b.Name)) })
	return slices.Compact(values)
}
