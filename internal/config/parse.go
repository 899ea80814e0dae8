package config

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// longest keeps every duration, and sums of them, far from overflow.
const longest = 10 * 365 * 24 * time.Hour

// parser reads settings and keeps the first error.
type parser struct {
	env Env
	dir string
	err error
}

func (p *parser) value(name string) string { return strings.TrimSpace(p.env[Prefix+name]) }

func (p *parser) reject(name, want string) {
	if p.err == nil {
		p.err = fault.New(fault.ConfigInvalid, "%s%s is %s", Prefix, name, text.Quote(p.value(name), 200)).
			Advise("Set it to %s, or unset it, and restart the client.", want)
	}
}

func (p *parser) boolean(name string) bool {
	switch strings.ToLower(p.value(name)) {
	case "true", "1", "yes", "on":
		return true
	case "false", "0", "no", "off", "":
	default:
		p.reject(name, "true or false")
	}
	return false
}

func (p *parser) integer(name string, fallback, least, most int) int {
	if p.value(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(p.value(name))
	if err != nil || n < least || n > most {
		p.reject(name, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return n
}

// duration reads a number of units, which may be zero.
func (p *parser) duration(name string, fallback float64, unit time.Duration) time.Duration {
	n := fallback
	if p.value(name) != "" {
		var err error
		if n, err = strconv.ParseFloat(p.value(name), 64); err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
			p.reject(name, "a number that is not negative, such as 3 or 0.5")
			return 0
		}
	}
	return time.Duration(math.Ceil(min(n*float64(unit), float64(longest))))
}

// deadline reads a number of seconds, which may not be zero.
func (p *parser) deadline(name string, fallback float64) time.Duration {
	d := p.duration(name, fallback, time.Second)
	if d == 0 {
		p.reject(name, "a number above zero")
	}
	return d
}

// choice reads one of the options, of which the first is the default.
func (p *parser) choice(name string, options ...string) string {
	value := strings.ToLower(p.value(name))
	if value == "" {
		return options[0]
	}
	if !slices.Contains(options, value) {
		p.reject(name, "one of "+strings.Join(options, ", "))
	}
	return value
}

func (p *parser) path(name string) string {
	if p.value(name) == "" {
		return ""
	}
	return p.env.Abs(p.dir, p.value(name))
}

func (p *parser) list(name, separators string) (items []string) {
	for item := range strings.FieldsFuncSeq(p.value(name), func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var hostPattern = regexp.MustCompile(`^(\*|(\*\.)?[\pL\pN_-]+(\.[\pL\pN_-]+)*\.?|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?$`)

// hosts refuses what would match nothing: a rule that silently fails is worse than none.
func (p *parser) hosts(name string) []string {
	hosts := p.list(name, ", \t\n")
	if hosts == nil && p.value(name) != "" || slices.ContainsFunc(hosts, func(host string) bool { return !hostPattern.MatchString(host) }) {
		p.reject(name, "hosts with commas between them, such as example.com,*.example.com,localhost:3000")
	}
	return hosts
}

func (p *parser) words(name string) []string {
	words, err := shellquote.Split(p.value(name))
	if err != nil {
		p.reject(name, "words as a shell takes them, with every quote closed")
	}
	for i, word := range words {
		words[i] = p.env.expand(word)
	}
	return words
}

// Abs expands a leading ~ and resolves the path against dir.
func (e Env) Abs(dir, path string) string {
	if path = e.expand(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (e Env) expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return e["HOME"] + path[1:]
	}
	return path
}
