package e2e

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
)

func TestGateway_TokensAreCheckedAndKeysFollowed(t *testing.T) {
	onOpenCode(t, testTokensAreCheckedAndKeysFollowed)
}

func testTokensAreCheckedAndKeysFollowed(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	published := jwkset.NewMemoryStorage()
	issuer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys, _ := published.JSONPublic(r.Context())
		_, _ = w.Write(keys)
	}))
	t.Cleanup(issuer.Close)
	w.env["SSL_CERT_FILE"] = filepath.Join(w.dir, "issuer.pem")
	w.write(w.env["SSL_CERT_FILE"], string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	publish := func(id string, key any) {
		jwk, err := jwkset.NewJWKFromKey(key, jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: id}})
		w.must(err)
		w.must(published.KeyWrite(t.Context(), jwk))
	}
	first, _ := rsa.GenerateKey(rand.Reader, 2048)
	second, _ := rsa.GenerateKey(rand.Reader, 2048)
	curve, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	_, edwards, _ := ed25519.GenerateKey(rand.Reader)
	publish("first", first)
	publish("curve", curve)
	publish("edwards", edwards)

	const resource = "https://gateway.example.test/mcp"
	file := filepath.Join(w.lay(filepath.Join(w.env["HOME"], ".config", "opencode-gateway"), map[string]string{"config.json": "{} // mine\n"}), "config.json")
	for _, try := range [][2]string{{"http://127.0.0.1/keys", "must be an https URL"}, {"https://127.0.0.1:" + freePort(w), "cannot be fetched"}, {issuer.URL, "is on"}, {"", "is off"}, {issuer.URL + "/keys", "is on"}} {
		arguments := []string{"oauth", "set", "--issuer", issuer.URL, "--jwks-url", try[0], "--resource", resource, "--algorithms", "RS256,PS256,ES256,EdDSA"}
		if try[0] == "" {
			arguments = []string{"oauth", "off"}
		}
		said, _ := g.person("", arguments...)
		w.contains(said+w.read(file), try[1], "// mine")
		w.equal(strings.Contains(w.read(file), "issuer"), try[1] == "is on")
	}
	key := g.credential("add", "ci", "read")
	g.credential("map-oauth", "ci", issuer.URL, "robot")
	g.credential("map-oauth", "ci", issuer.URL+"/other", "stranger")
	e := g.listen()
	sign := func(algorithm, id string, key any, changes jwt.MapClaims) string {
		claims := jwt.MapClaims{"iss": issuer.URL, "aud": resource, "sub": "robot", "scope": "openid opencode-gateway", "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
		token := jwt.NewWithClaims(jwt.GetSigningMethod(algorithm), claims)
		token.Header["kid"] = id
		signed, err := token.SignedString(key)
		w.must(err)
		return signed
	}
	with := func(claim string, value any) string {
		return sign("RS256", "first", first, jwt.MapClaims{claim: value})
	}

	for name, c := range map[string]struct {
		token  string
		status int
	}{
		"ES256":                     {sign("ES256", "curve", curve, nil), 200},
		"EdDSA, with a scp list":    {sign("EdDSA", "edwards", edwards, jwt.MapClaims{"scope": nil, "scp": []string{"opencode-gateway"}}), 200},
		"a wrong signature":         {sign("RS256", "first", second, nil), 401},
		"an algorithm not listed":   {sign("RS512", "first", first, nil), 401},
		"PS256":                     {sign("PS256", "first", first, nil), 200},
		"no algorithm":              {sign("none", "first", jwt.UnsafeAllowNoneSignatureType, nil), 401},
		"the public key as an HMAC": {sign("HS256", "first", x509.MarshalPKCS1PublicKey(&first.PublicKey), nil), 401},
		"a wrong issuer":            {with("iss", issuer.URL+"/"), 401},
		"a wrong audience":          {with("aud", "https://gateway.example.test"), 401},
		"expired":                   {with("exp", time.Now().Add(-time.Minute).Unix()), 401},
		"no expiry":                 {with("exp", nil), 401},
		"not yet valid":             {with("nbf", time.Now().Add(time.Hour).Unix()), 401},
		"a wrong scope":             {with("scope", "opencode-gateway-admin"), 403},
		"a subject in another case": {with("sub", "Robot"), 403},
		"another issuer's subject":  {with("sub", "stranger"), 403},
	} {
		if got := e.knock(c.token); got != c.status {
			t.Errorf("%s: got %d", name, got)
		}
	}

	token := with("policy", "full")
	session := e.as(token).plays("completed", "", g.script()).at("session")
	w.equal(e.as(key).ok("session_get", args{"session": session}).at("policy"), "read")

	_, err := published.KeyDelete(t.Context(), "first")
	w.must(err)
	publish("second", second)
	w.equal(e.knock(sign("RS256", "second", second, nil)), 200)
	w.equal(e.knock(token), 401)
	g.credential("map-oauth", "ci", issuer.URL, "robot", "--remove")
	w.equal(e.knock(sign("RS256", "second", second, nil)), 403)

	_, header, _ := e.request(e.client(""), "POST", "/mcp", catalogCall)
	path := w.match(`resource_metadata="https://gateway.example.test(/\S+)"`, header.Get("WWW-Authenticate"))
	_, header, metadata := e.request(e.client(""), "GET", path, "", "Origin", "https://anywhere.example.test")
	w.equal(path+" "+header.Get("Access-Control-Allow-Origin"), "/.well-known/oauth-protected-resource/mcp *")
	w.contains(metadata, `"resource":"`+resource+`"`, `"authorization_servers":["`+issuer.URL+`"]`)
}
