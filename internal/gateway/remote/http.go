package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
)

// maxBody holds the longest message, even with every character escaped.
const maxBody = 512 << 10

// caller is who sent a request.
type caller struct {
	credential.Credential
	address string
	// session is the label of the one that the request turns out to be about. It may be nil.
	session *string
}

type callerKey struct{}

// callerOf has no policy if the context is not a request's.
func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

// gate is the HTTP handler. It lets a request through to MCP only if that has a credential and is within its limits.
type gate struct {
	endpoint    http.Handler
	origins     []string
	credentials *credential.Store
	tokens      *tokenVerifier // nil without OAuth
	audit       *auditLog

	// By address: refusals, and checks of a signature. By credential: requests.
	strangers, signatures, callers rates
	// requests are those under way.
	requests quota
}

func newGate(s settings.Serve) *gate {
	return &gate{
		credentials: &credential.Store{Path: s.CredentialsFile},
		strangers:   rates{perSecond: 10},
		signatures:  rates{perSecond: 500},
		callers:     rates{perSecond: s.Limits.RequestsPerSecond},
		requests:    quota{what: "requests", each: s.Limits.Requests, total: totalRequests},
	}
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	c := caller{address: addressOf(r)}
	origins := r.Header.Values("Origin")
	switch {
	case r.URL.Path == "/healthz" && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		_, _ = io.WriteString(w, "ok\n")
	case g.tokens != nil && strings.HasPrefix(r.URL.Path+"/", metadataPath+"/"):
		g.tokens.serveMetadata(w, r)
	case origins != nil && (len(origins) > 1 || !slices.Contains(g.origins, origins[0])):
		g.refuse(w, c, http.StatusForbidden)
	case r.URL.Path != "/mcp":
		g.refuse(w, c, http.StatusNotFound)
	case origins != nil && allowOrigin(w, r, origins[0]):
	default:
		g.admit(w, r, c)
	}
}

// addressOf believes no header, so behind a proxy it is the proxy's.
func addressOf(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr().Unmap().String()
}

// allowOrigin lets a page read the reply, and reports whether it has answered a preflight.
func allowOrigin(w http.ResponseWriter, r *http.Request, origin string) bool {
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Mcp-Protocol-Version, Mcp-Method, Mcp-Name")
		w.WriteHeader(http.StatusNoContent)
	}
	return r.Method == http.MethodOptions
}

// refuse says nothing but the status. Only refusals count against an address, so
// that a stranger cannot lock out the holders of keys who share a proxy with them.
func (g *gate) refuse(w http.ResponseWriter, c caller, status int) {
	if c.ID == "" {
		w.Header().Set("Connection", "close") // rather than read its body
		if !g.strangers.allow(c.address) {
			status = http.StatusTooManyRequests
		}
	}
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	g.audit.refusals.write(c.entry("", "http", strconv.Itoa(status)))
	http.Error(w, http.StatusText(status), status)
}

// admit passes on a request that has a credential and is within its limits.
func (g *gate) admit(w http.ResponseWriter, r *http.Request, c caller) {
	var status int
	if c.Credential, status = g.authenticate(w, r); status != http.StatusOK {
		g.refuse(w, c, status)
		return
	}
	if !g.callers.allow(c.ID) {
		g.refuse(w, c, http.StatusTooManyRequests)
		return
	}
	done, err := g.requests.take(c.ID)
	if err != nil {
		g.refuse(w, c, http.StatusTooManyRequests)
		return
	}
	defer done()

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, http.StatusText(http.StatusMethodNotAllowed), http.StatusMethodNotAllowed) // every 2025 client tries a GET
	case errors.As(err, new(*http.MaxBytesError)):
		g.refuse(w, c, http.StatusRequestEntityTooLarge)
	case err != nil || !json.Valid(body) || bytes.TrimSpace(body)[0] != '{': // a batch would count as one request
		g.refuse(w, c, http.StatusBadRequest)
	default:
		ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), callerKey{}, c), requestTimeout)
		defer cancel()
		r.Body = io.NopCloser(bytes.NewReader(body))
		g.endpoint.ServeHTTP(w, r.WithContext(ctx))
	}
}

// authenticate returns the request's credential and 200, or the status to refuse it with.
func (g *gate) authenticate(w http.ResponseWriter, r *http.Request) (none credential.Credential, status int) {
	challenge := func(status int, reason string) (credential.Credential, int) {
		parameters := []string{`realm="opencode-gateway"`}
		if reason != "" {
			parameters = append(parameters, `error="`+reason+`"`)
		}
		if g.tokens != nil {
			parameters = append(parameters, g.tokens.challenge())
		}
		w.Header().Set("WWW-Authenticate", "Bearer "+strings.Join(parameters, ", "))
		return none, status
	}
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(r.Header.Values("Authorization")) != 1 || len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return challenge(http.StatusUnauthorized, "")
	}
	all, err := g.credentials.Load()
	if err != nil {
		return none, http.StatusServiceUnavailable // `credential list` says why
	}
	if c, ok := all.ByKey(words[1]); ok {
		return c, http.StatusOK
	}
	if g.tokens == nil || strings.Count(words[1], ".") != 2 {
		return challenge(http.StatusUnauthorized, "invalid_token")
	}
	if !g.signatures.allow(addressOf(r)) {
		return none, http.StatusTooManyRequests
	}
	subject, err := g.tokens.verify(r.Context(), words[1])
	switch c, mapped := all.BySubject(subject); {
	case errors.Is(err, errScope):
		return challenge(http.StatusForbidden, "insufficient_scope")
	case err != nil:
		return challenge(http.StatusUnauthorized, "invalid_token")
	case !mapped:
		return none, http.StatusForbidden
	default:
		return c, http.StatusOK
	}
}
