// Package secret knows which files and headers hold credentials.
package secret

import (
	"path"
	"slices"
	"strings"
)

// These are patterns for one part of a path. What is below a match is secret too.
var (
	Names = []string{
		".env", ".env.*", ".envrc",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.crt", "*.cer", "*.der", "*.jks", "*.keystore", "*.ppk", "*.kdbx",
		"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".gnupg", ".aws", ".kube", ".docker", "keyrings",
		".git", ".git-credentials", ".npmrc", ".pypirc", ".netrc", ".pgpass", "credentials*", ".credentials*", "auth.json",
	}
	Exceptions = []string{".env*.example", ".env*.sample", ".env*.template"}
)

// Path reports whether any part of a path names a secret, in any case.
func Path(p string) bool {
	for part := range strings.SplitSeq(strings.ToLower(p), "/") {
		matches := func(pattern string) bool {
			ok, _ := path.Match(pattern, part)
			return ok
		}
		if slices.ContainsFunc(Names, matches) && !slices.ContainsFunc(Exceptions, matches) {
			return true
		}
	}
	return false
}

// Header reports whether an HTTP header carries a credential.
func Header(name string) bool {
	return slices.Contains([]string{"cookie", "set-cookie", "authorization", "proxy-authorization", "x-api-key"}, strings.ToLower(name))
}
