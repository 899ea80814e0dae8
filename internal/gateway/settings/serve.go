package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// Serve is for `opencode-gateway serve`, and is explained in docs/remote.md.
type Serve struct {
	SecretFile      string `json:"secretFile"`
	CredentialsFile string `json:"credentialsFile"`
	JobTimeout      Millis `json:"jobTimeout"`
	Limits          struct {
		RequestsPerSecond int `json:"requestsPerSecond"`
		Requests          int `json:"requests"`
		Jobs              int `json:"jobs"`
		TotalJobs         int `json:"totalJobs"`
	} `json:"limits"`
	Moderator struct {
		Model   string `json:"model"`
		Timeout Millis `json:"timeout"`
	} `json:"moderator"`
	OAuth OAuth `json:"oauth"`
}

// OAuth is off while it has no issuer.
type OAuth struct {
	Issuer     string   `json:"issuer"`
	JWKSURL    string   `json:"jwksUrl"`
	Resource   string   `json:"resource"`
	Audience   string   `json:"audience,omitempty"`
	Scopes     []string `json:"scopes,omitempty"`
	Algorithms []string `json:"algorithms,omitempty"`
}

func defaultServe(stateDir string) (s Serve) {
	s.SecretFile, s.CredentialsFile = filepath.Join(stateDir, "secret.json"), filepath.Join(stateDir, "credentials.json")
	s.JobTimeout, s.Moderator.Timeout = Millis(MaxTimeout.Milliseconds()), 30_000
	s.Limits.RequestsPerSecond, s.Limits.Requests, s.Limits.Jobs, s.Limits.TotalJobs = 100, 128, 4, 16
	s.OAuth.Scopes, s.OAuth.Algorithms = []string{"opencode-gateway"}, []string{"RS256"}
	return s
}

var (
	algorithms = []string{"RS256", "PS256", "ES256", "EdDSA"}
	scope      = regexp.MustCompile(`^[!#-\[\]-~]+$`) // RFC 6749, 3.3
)

func (s *Settings) checkServe() error {
	v, o := &s.Serve, s.Serve.OAuth
	errs := []error{
		s.absolute("serve.secretFile", &v.SecretFile),
		s.absolute("serve.credentialsFile", &v.CredentialsFile),
		upTo("serve.jobTimeout", int(v.JobTimeout), 12*int(MaxTimeout.Milliseconds())),
		upTo("serve.moderator.timeout", int(v.Moderator.Timeout), 60_000),
		upTo("serve.limits.requestsPerSecond", v.Limits.RequestsPerSecond, 10_000),
		upTo("serve.limits.requests", v.Limits.Requests, 512),
		upTo("serve.limits.jobs", v.Limits.Jobs, 256),
		upTo("serve.limits.totalJobs", v.Limits.TotalJobs, 256),
		address("serve.oauth.issuer", o.Issuer, "https"),
		address("serve.oauth.jwksUrl", o.JWKSURL, "https"),
		address("serve.oauth.resource", o.Resource, "https", "http"),
	}
	if given := []string{o.Issuer, o.JWKSURL, o.Resource}; slices.Contains(given, "") && cmp.Or(given...)+o.Audience != "" {
		errs = append(errs, errors.New("serve.oauth needs all of issuer, jwksUrl and resource"))
	}
	if len(o.Algorithms) == 0 || slices.ContainsFunc(o.Algorithms, func(a string) bool { return !slices.Contains(algorithms, a) }) {
		errs = append(errs, fmt.Errorf("serve.oauth.algorithms must be some of %s", strings.Join(algorithms, ", ")))
	}
	if slices.ContainsFunc(o.Scopes, func(s string) bool { return !scope.MatchString(s) }) {
		errs = append(errs, errors.New("serve.oauth.scopes must be a list with one scope in each string"))
	}
	return errors.Join(errs...)
}

// AllowedOrigins returns the web origins that may call the gateway, as a browser writes them.
func AllowedOrigins() (origins []string, err error) {
	const name = "OPENCODE_GATEWAY_ALLOWED_ORIGINS"
	for entry := range strings.FieldsFuncSeq(strings.ToLower(os.Getenv(name)), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		u, err := url.Parse(entry)
		if err != nil || u.Hostname() == "" || entry != u.Scheme+"://"+u.Host || strings.Contains(entry, "*") {
			return nil, problem.New(problem.ConfigInvalid, "%s: %q is not an origin such as https://app.example.com; no wildcard or path is allowed", name, entry)
		}
		origins = append(origins, strings.TrimSuffix(entry, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]))
	}
	return origins, nil
}

// SetOAuth checks these settings in place of the present ones, and writes them to the user's
// file, whose comments stay. try may refuse them. With no issuer it turns OAuth off.
func (s *Settings) SetOAuth(given OAuth, try func(OAuth) error) error {
	s.Serve.OAuth = defaultServe("").OAuth
	data, _ := json.Marshal(given)           // plain data
	_ = json.Unmarshal(data, &s.Serve.OAuth) // what is not given keeps its default
	if err := s.checkServe(); err != nil {
		return problem.New(problem.ConfigInvalid, "%v", err)
	}
	if given.Issuer != "" {
		if err := try(s.Serve.OAuth); err != nil {
			return err
		}
	}
	return jsonc.Edit(s.File, func(root *hujson.Object) error {
		if jsonc.Get(root, "serve") == nil {
			jsonc.Set(root, "serve", new(hujson.Object))
		}
		serve, ok := jsonc.Get(root, "serve").(*hujson.Object)
		if !ok {
			return errors.New("serve must be an object")
		}
		value, err := hujson.Parse(data)
		if given.Issuer == "" {
			jsonc.Delete(serve, "oauth")
		} else {
			jsonc.Set(serve, "oauth", value.Value)
		}
		return err
	})
}
