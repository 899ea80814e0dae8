// Package handle seals OpenCode's IDs into handles for remote clients, and proves
// who owns a session.
//
// A handle reveals nothing, and opens only as its own kind, for its own credential,
// and in its time. So the gateway needs no database, only its secret.
package handle

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// Kind is what a handle stands for.
type Kind struct {
	// prefix ends in the format's version.
	prefix   string
	lifetime time.Duration
}

// The kinds.
var (
	Session     = Kind{"session1.", 30 * 24 * time.Hour}
	Message     = Kind{"message1.", 30 * 24 * time.Hour}
	Job         = Kind{"job1.", 24 * time.Hour}
	Interaction = Kind{"interaction1.", time.Hour}
)

// maxLength is above that of any handle.
const maxLength = 512

// ErrInvalid is the same whatever is wrong with a handle.
var ErrInvalid = problem.New(problem.InvalidHandle, "the handle is not one of yours, is of another kind, has expired, or its session is gone")

// Content is what a handle holds. Times are Unix seconds.
type Content struct {
	Session string `json:"s"`
	Message string `json:"m,omitempty"`
	Request string `json:"r,omitempty"`
	// Started is when the job was.
	Started int64 `json:"b,omitempty"`
	// Issued is when the handle's lifetime begins.
	Issued int64 `json:"t"`
}

// Keys are derived from the gateway's secret. They are safe for concurrent use.
type Keys struct {
	aead         cipher.AEAD
	nonce, proof []byte
}

func derive(secret []byte) *Keys {
	key := func(purpose string) []byte {
		key, _ := hkdf.Key(sha256.New, secret, nil, "opencode-gateway "+purpose, 32) // fails only for a far longer key
		return key
	}
	block, _ := aes.NewCipher(key("handles")) // nor can these fail, for a key of this size
	aead, _ := cipher.NewGCM(block)
	return &Keys{aead, key("nonces"), key("ownership")}
}

// Strict, so that no two texts are the same handle.
var encoding = base64.RawURLEncoding.Strict()

func mac(key []byte, parts ...any) []byte {
	h := hmac.New(sha256.New, key)
	_ = json.NewEncoder(h).Encode(parts) // plain data
	return h.Sum(nil)
}

// Seal returns the same handle for the same content, so that a job always reads the
// same. The nonce is the content's MAC, and so is never used for other content.
func (k *Keys) Seal(kind Kind, identity string, c Content) string {
	plain, _ := json.Marshal(c)
	nonce := mac(k.nonce, kind.prefix, identity, plain)[:k.aead.NonceSize()]
	return kind.prefix + encoding.EncodeToString(k.aead.Seal(slices.Clip(nonce), nonce, plain, []byte(kind.prefix+identity)))
}

// Open returns a handle's content, or ErrInvalid.
func (k *Keys) Open(kind Kind, identity, handle string) (Content, error) {
	encoded, ok := strings.CutPrefix(handle, kind.prefix)
	if !ok || len(handle) > maxLength || strings.ContainsAny(encoded, "\r\n") { // which base64 would skip
		return Content{}, ErrInvalid
	}
	sealed, err := encoding.DecodeString(encoded)
	size := k.aead.NonceSize()
	if err != nil || len(sealed) < size {
		return Content{}, ErrInvalid
	}
	var c Content
	plain, err := k.aead.Open(nil, sealed[:size], sealed[size:], []byte(kind.prefix+identity))
	if err != nil || json.Unmarshal(plain, &c) != nil || time.Since(time.Unix(c.Issued, 0)) >= kind.lifetime {
		return Content{}, ErrInvalid
	}
	return c, nil
}

// Prove returns a text that only a holder of the secret could have made for these values.
func (k *Keys) Prove(values ...any) string { return hex.EncodeToString(mac(k.proof, values...)) }

// Proves reports whether proof is that for these values.
func (k *Keys) Proves(proof string, values ...any) bool {
	return hmac.Equal([]byte(proof), []byte(k.Prove(values...)))
}
