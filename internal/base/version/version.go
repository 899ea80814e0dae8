// Package version names this release.
package version

// Number equals the version in package.json.
const Number = "0.1.0"
