package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
)

// Brand is a browser of the Chromium family. It names the default profile.
type Brand string

// The brands. A browser of no known brand is taken for Chromium.
const (
	Chromium Brand = "chromium"
	Chrome   Brand = "chrome"
	Helium   Brand = "helium"
	Brave    Brand = "brave"
	Edge     Brand = "edge"
)

// product says where a brand is installed and where it keeps its own profile.
type product struct {
	brand    Brand
	named    *regexp.Regexp
	programs []string
	flatpak  string
	macApp   string
	// The profile's directory, under ~/.config and under Application Support.
	linuxData, macData string
}

// products is in the order of preference.
var products = []product{
	{Chromium, named("chromium"), []string{"chromium", "chromium-browser"}, "org.chromium.Chromium", "Chromium", "chromium", "Chromium"},
	{Chrome, named("google.chrome"), []string{"google-chrome", "google-chrome-stable"}, "com.google.Chrome", "Google Chrome", "google-chrome", "Google/Chrome"},
	{Helium, named("helium"), []string{"helium", "helium-browser"}, "net.imput.helium", "Helium", "net.imput.helium", "net.imput.helium"},
	{Brave, named("brave"), []string{"brave-browser", "brave", "brave-browser-stable"}, "com.brave.Browser", "Brave Browser", braveData, braveData},
	{Edge, named("(microsoft.|ms)edge"), []string{"microsoft-edge", "microsoft-edge-stable"}, "com.microsoft.Edge", "Microsoft Edge", "microsoft-edge", "Microsoft Edge"},
}

const braveData = "BraveSoftware/Brave-Browser"

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)\b` + pattern + `\b`) }

// places lists the names and paths at which the product may be found.
func (p product) places(env Env) []string {
	if runtime.GOOS == "darwin" {
		app := filepath.Join("/Applications", p.macApp+".app", "Contents", "MacOS", p.macApp)
		return slices.Concat([]string{app, env["HOME"] + app}, p.programs)
	}
	exported := filepath.Join("flatpak", "exports", "bin", p.flatpak)
	return slices.Concat(p.programs, []string{
		p.flatpak,
		filepath.Join(env.XDG("XDG_DATA_HOME", ".local", "share"), exported),
		filepath.Join("/var/lib", exported),
	})
}

// everyday is the profile that the product uses when a person starts it.
func (p product) everyday(env Env, box sandbox) string {
	switch {
	case runtime.GOOS == "darwin":
		return filepath.Join(env["HOME"], "Library", "Application Support", p.macData)
	case box.flatpak != "", box.snap != "" && p.brand == Chromium:
		return filepath.Join(box.data(env), p.linuxData)
	case box.snap != "":
		return filepath.Join(env["HOME"], "snap", box.snap, "current", ".config", p.linuxData)
	default:
		return filepath.Join(env.XDG("XDG_CONFIG_HOME", ".config"), p.linuxData)
	}
}

// productOf tells a browser's brand from its program's name, or else from its
// path: any brand's binary may be called chrome.
func productOf(program string, box sandbox) product {
	target := Canonical(program)
	for _, name := range []string{cmp.Or(box.snap, box.flatpak), filepath.Base(program), filepath.Base(target), target} {
		for _, p := range products {
			if p.named.MatchString(name) {
				return p
			}
		}
	}
	return products[0]
}

// EverydayOwner returns the brand whose own profile this is, or "".
func (e Env) EverydayOwner(profile string) Brand {
	for _, p := range products {
		if Canonical(p.everyday(e, sandbox{})) == profile {
			return p.brand
		}
	}
	return ""
}
