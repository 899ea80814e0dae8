package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Access tokens are checked as by a resource server. The gateway issues and stores none.

// metadataPath is where RFC 9728 puts a resource's metadata, before the resource's own path.
const metadataPath = "/.well-known/oauth-protected-resource"

const (
	// refreshInterval is how long a key that its issuer has withdrawn is still accepted.
	refreshInterval = 5 * time.Minute
	// unknownKeyInterval keeps made-up key IDs from flooding the issuer.
	unknownKeyInterval = 10 * time.Second
	fetchTimeout       = 3 * time.Second
	// clockSkew is allowed between the issuer and us.
	clockSkew = 5 * time.Second
	maxKeySet = 1 << 20
)

var errScope = errors.New("the token lacks a scope")

// tokenVerifier is safe for concurrent use.
type tokenVerifier struct {
	settings settings.OAuth
	keys     keyfunc.Keyfunc
	parser   *jwt.Parser
}

// newTokenVerifier follows the issuer's keys until ctx ends. An issuer that is down costs only its own tokens.
func newTokenVerifier(ctx context.Context, s settings.OAuth, log *slog.Logger) (*tokenVerifier, error) {
	fetched, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{s.JWKSURL}, keyfunc.Override{
		Client:            &http.Client{Transport: httpsOnly{}},
		HTTPTimeout:       fetchTimeout,
		RateLimitWaitMax:  fetchTimeout,
		RefreshInterval:   refreshInterval,
		RefreshUnknownKID: rate.NewLimiter(rate.Every(unknownKeyInterval), 2),
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) {
				log.Warn("cannot fetch the issuer's keys", "err", secret.Redact(err.Error()))
			}
		},
	})
	if err != nil {
		return nil, err
	}
	keys, err := keyfunc.New(keyfunc.Options{Storage: fetched.Storage(), UseWhitelist: []jwkset.USE{jwkset.UseSig, ""}})
	return &tokenVerifier{s, keys, jwt.NewParser(
		jwt.WithValidMethods(s.Algorithms), jwt.WithIssuer(s.Issuer), jwt.WithAudience(cmp.Or(s.Audience, s.Resource)),
		jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew),
	)}, err
}

// httpsOnly holds for redirects too.
type httpsOnly struct{}

func (httpsOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		return nil, errors.New("keys are fetched over https only")
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxKeySet)
	}
	return response, err
}

// verify returns a token's subject.
func (v *tokenVerifier) verify(ctx context.Context, token string) (none credential.Subject, err error) {
	var claims struct {
		jwt.RegisteredClaims
		// Issuers differ on the name, and on whether it is a list.
		Scope jwt.ClaimStrings `json:"scope"`
		Scp   jwt.ClaimStrings `json:"scp"`
	}
	parsed, err := v.parser.ParseWithClaims(token, &claims, v.keys.KeyfuncCtx(ctx))
	if err != nil || claims.Subject == "" || parsed.Header["crit"] != nil {
		return none, errors.New("the token is not valid")
	}
	granted := strings.Fields(strings.Join(append(claims.Scope, claims.Scp...), " "))
	for _, scope := range v.settings.Scopes {
		if !slices.Contains(granted, scope) {
			return none, errScope
		}
	}
	return credential.Subject{Issuer: v.settings.Issuer, Subject: claims.Subject}, nil
}

// serveMetadata tells a client where to get a token.
func (v *tokenVerifier) serveMetadata(w http.ResponseWriter, r *http.Request) {
	if allowOrigin(w, r, "*") {
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"resource": v.settings.Resource, "authorization_servers": []string{v.settings.Issuer},
		"scopes_supported": append([]string{}, v.settings.Scopes...), "bearer_methods_supported": []string{"header"},
	})
}

// challenge returns the parameters of a WWW-Authenticate header that lead to the metadata.
func (v *tokenVerifier) challenge() string {
	u, _ := url.Parse(v.settings.Resource) // the settings have checked it
	u.Path, u.RawPath = metadataPath+strings.TrimSuffix(u.Path, "/"), ""
	return fmt.Sprintf("resource_metadata=%q, scope=%q", u, strings.Join(v.settings.Scopes, " "))
}

// CheckIssuer fails unless the issuer's keys can be fetched now.
func CheckIssuer(ctx context.Context, s settings.OAuth) error {
	keys, err := jwkset.NewStorageFromHTTP(s.JWKSURL, jwkset.HTTPClientStorageOptions{Ctx: ctx, Client: &http.Client{Transport: httpsOnly{}}, HTTPTimeout: fetchTimeout})
	if err != nil {
		return fmt.Errorf("the issuer's keys cannot be fetched: %s", secret.Redact(err.Error()))
	}
	if all, _ := keys.KeyReadAll(ctx); len(all) == 0 {
		return fmt.Errorf("%s has no keys; give the jwks_uri of the issuer's metadata", s.JWKSURL)
	}
	return nil
}
