// Package secret knows which files and headers hold credentials.
package secret

import (
	"path"
	"slices"
	"strings"
)

// Patterns for one part of a path.
var (
	// What is in these is secret too.
	directories = []string{".ssh", ".gnupg", ".aws", ".kube", ".docker", ".git", "keyrings"}
	files       = []string{
		".env", ".env.*", "*.env", ".envrc",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.crt", "*.cer", "*.der", "*.jks", "*.keystore", "*.ppk", "*.kdbx",
		"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
		".git-credentials", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".htpasswd", "credentials*", ".credentials*", "auth.json",
	}
	exceptions = []string{".env*.example", ".env*.sample", ".env*.template", "credentials*.html"}
)

// Path reports whether a path names a secret, in any case.
func Path(p string) bool {
	parts := strings.Split(strings.ToLower(p), "/")
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, parts[len(parts)-1])
		return ok
	}
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(directories, part) }) ||
		slices.ContainsFunc(files, matches) && !slices.ContainsFunc(exceptions, matches)
}

// Header reports whether an HTTP header carries a credential.
func Header(name string) bool {
	return slices.Contains([]string{"cookie", "set-cookie", "authorization", "proxy-authorization", "x-api-key"}, strings.ToLower(name))
}
