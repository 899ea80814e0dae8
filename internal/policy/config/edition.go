package config

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// others are the browsers that are never detected, and that pass for Chromium when they are named. Each has its own key for cookies.
var others = []string{"vivaldi", "opera", "thorium", "yandex"}

// channels are the names of a brand's early releases, which upgrade a profile past what its stable one can read.
var channels = []string{"beta", "dev", "unstable", "canary", "nightly", "snapshot"}

// editionOf tells a browser from others of its brand: "vivaldi", "chrome-beta", or else just the brand.
func editionOf(program string, box sandbox, brand Brand) string {
	target := Canonical(program)
	// Further up are the user's own directories, and one may well be called dev.
	names := strings.Join([]string{box.snap, box.flatpak, filepath.Base(program), filepath.Base(target)}, " ")
	dir := filepath.Base(filepath.Dir(target))
	if named("(chrome|msedge|brave|" + strings.Join(others, "|") + ")").MatchString(dir) {
		names += " " + dir
	}
	first := func(words []string) string {
		if i := slices.IndexFunc(words, func(word string) bool { return named(word).MatchString(names) }); i >= 0 {
			return words[i]
		}
		return ""
	}
	maker := string(brand)
	if brand == Chromium {
		maker = cmp.Or(first(others), maker)
	}
	return strings.TrimSuffix(maker+"-"+strings.Replace(first(channels), "unstable", "dev", 1), "-")
}

// Maker is the browser's edition without its channel. Those of one maker can read each other's cookies.
func (b Browser) Maker() string {
	maker, _, _ := strings.Cut(cmp.Or(b.Edition, string(b.Brand)), "-")
	return maker
}

// everyday is the profile that the installation uses when a person starts it.
func (in installation) everyday(env Env) string {
	p := in.product
	maker, channel, _ := strings.Cut(in.edition, "-")
	if maker != string(p.brand) {
		p.linuxData, p.macData = maker, capitalise(maker)
	}
	switch {
	case channel == "":
	case p.brand == Brave:
		p.linuxData += "-" + capitalise(channel)
		p.macData = p.linuxData
	case runtime.GOOS == "darwin":
		p.macData += " " + capitalise(channel)
	case in.edition == "chrome-dev":
		p.linuxData += "-unstable"
	default:
		p.linuxData += "-" + channel
	}
	return p.everyday(env, in.box)
}

func capitalise(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// dedicated returns the installation's profile among those in a directory. Each was once named for its brand alone,
// so an edition keeps that one if it has used it, or if the one that did is not on record.
func (in installation) dedicated(dir string) string {
	own, shared := filepath.Join(dir, in.edition), filepath.Join(dir, string(in.product.brand))
	var record struct{ Settings Browser }
	data, _ := os.ReadFile(Paths{Home: filepath.Join(shared, appName)}.Browser())
	_ = json.Unmarshal(data, &record)
	switch _, err := os.Stat(own); {
	case own == shared && record.Settings.Edition != "" && record.Settings.Edition != in.edition:
		return own + "-stable"
	case err != nil && record.Settings.Brand != "" && cmp.Or(record.Settings.Edition, in.edition) == in.edition:
		return shared
	}
	return own
}
