package session

import (
	"context"
	"slices"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/vault"
)

// secrets names those that a session has used, and never holds a value. It is safe for concurrent use.
type secrets struct {
	mu sync.Mutex
	// sought are those that it has tried to fetch again.
	typed, sought []string
}

func (s *secrets) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.typed)
}

func (s *secrets) wasSought(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.sought, name)
}

// noteSought forgets that one was typed if it could not be fetched.
func (s *secrets) noteSought(name string, fetched bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sought = append(s.sought, name)
	s.typed = slices.DeleteFunc(s.typed, func(other string) bool { return other == name && !fetched })
}

func (s *secrets) noteTyped(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.typed, name) {
		s.typed = append(s.typed, name)
	}
}

// Unmasked names the secrets that the session typed under an earlier broker, until their values are known again.
func (s *Session) Unmasked() []string {
	return slices.DeleteFunc(s.secrets.names(), s.host.Mask().Knows)
}

func (c *call) mask() secret.Masker {
	return c.session.host.Mask().ShowingNamed(c.limits.ShowSecrets)
}

func (c *call) noteSecret(name, value string) {
	c.session.host.Mask().AddSecret(name, value)
	c.session.secrets.noteTyped(name)
}

// maskAgain fetches the secrets that were typed under an earlier broker, which a page may still show. Another
// session's are tried once, and only if this client has them too.
func (c *call) maskAgain(ctx context.Context, secrets vault.Vault) error {
	s := c.session
	own := s.Unmasked()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(s.host.Unmasked(), own...)))) {
		if s.secrets.wasSought(name) || !slices.Contains(own, name) && secrets.Check(name) != nil {
			continue
		}
		value, err := secrets.Fetch(ctx, name)
		switch {
		case err == nil:
			s.host.Mask().AddSecret(name, value)
		case ctx.Err() != nil:
			return err
		case s.tabs.Len() > 0 && slices.Contains(own, name):
			return fault.From(err).At("the broker was replaced, and your tabs cannot be shown without masking what was typed").
				Advise("Tell the user. If they cannot put that right, `opencode-browser release %s` closes the tabs.", s.ID)
		default:
			s.tabs.Note(reply.Note("The secret " + name + " cannot be fetched now, so it is no longer masked. Keep away from pages that show it."))
		}
		s.secrets.noteSought(name, err == nil)
	}
	return nil
}
