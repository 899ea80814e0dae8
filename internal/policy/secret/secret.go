// Package secret knows which files, headers and words hold credentials, and masks them.
package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Patterns for one part of a path.
var (
	// What is in these is secret too.
	directories = []string{".ssh", ".gnupg", ".aws", ".kube", ".git", ".hg", ".svn", ".jj", ".bzr", "keyrings"}
	files       = []string{
		".env", ".env.*", "*.env", ".envrc",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.crt", "*.cer", "*.der", "*.jks", "*.keystore", "*.ppk", "*.kdbx",
		"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
		".git-credentials", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".htpasswd", "credentials*", ".credentials*", "auth.json",
	}
	exceptions = []string{".env*.example", ".env*.sample", ".env*.template"}
	// A file of code that is named for credentials handles them, and does not hold them.
	code = strings.Fields("c cc cpp cs css dart ex exs go h hpp html java js jsx kt m md mjs php proto py rb rs scala scss svelte swift ts tsx vue")
	// Docker's own directory has these, where a project's has Dockerfiles.
	paths = []string{".docker/config.json", ".docker/.token_seed", ".docker/machine", ".docker/trust"}
)

// Path reports whether a path names a secret, in any case.
func Path(p string) bool {
	p = strings.ToLower(p)
	parts := strings.Split(p, "/")
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, parts[len(parts)-1])
		return ok
	}
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(directories, part) }) ||
		slices.ContainsFunc(paths, func(known string) bool { return strings.Contains("/"+p+"/", "/"+known+"/") }) ||
		slices.ContainsFunc(files, matches) && !slices.ContainsFunc(allExceptions(), matches)
}

func allExceptions() []string {
	all := slices.Clone(exceptions)
	for _, extension := range code {
		all = append(all, "credentials*."+extension)
	}
	return all
}

// Patterns returns what [Path] goes by, for a program that must check for itself.
func Patterns() (wholePaths, fileNames, exceptFileNames []string) {
	return slices.Concat(directories, paths), slices.Clone(files), allExceptions()
}

var headers = []string{"cookie", "set-cookie", "authorization", "proxy-authorization", "x-api-key"}

// Redacted stands in place of a credential.
const Redacted = "<redacted>"

// Each of these keeps its first group and hides the rest.
var inText = []*regexp.Regexp{
	regexp.MustCompile(`(?i)(\b(?:` + strings.Join(headers, "|") + `)["']?\s*[:=]\s*)[^\r\n]+`),
	regexp.MustCompile(`(?i)(\b(?:bearer|basic)\s+)[\w.~+/=-]{16,}`),
	regexp.MustCompile(`(?i)((?:key|token|secret|password)["']?\s*[:=]\s*["']?)[^\s"'&,]{6,}`),
	regexp.MustCompile(`(://)[^/\s:@]+:[^/\s@]+`),
	regexp.MustCompile(`()\b(?:(?:sk|rk|gsk|xai|ocg|gh[pousr]|github_pat|xox[a-z])[-_]|AIza|AKIA|eyJ)[\w.*-]{12,}`),
}

// Redact hides what looks like a credential in another program's message.
func Redact(message string) string {
	for _, pattern := range inText {
		message = pattern.ReplaceAllString(message, "${1}"+Redacted)
	}
	return message
}
