// Package version names this release.
package version

// Number equals the version in package.json.
const Number = "0.2.0"

// Release counts the releases. An adapter works only with a broker that has the same count.
const Release = 2
