package session

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/vault"
)

func (s *Session) mask(limits config.Limits) secret.Masker {
	return s.host.Mask().ShowingNamed(limits.ShowSecrets)
}

func (s *Session) noteSecret(name, value string) {
	s.host.Mask().AddSecret(name, value)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.secrets, name) {
		s.secrets = append(s.secrets, name)
	}
}

// Unmasked names the secrets that the session typed under an earlier broker, until their values are known again.
func (s *Session) Unmasked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.secrets), s.host.Mask().Knows)
}

// maskAgain fetches the secrets that were typed under an earlier broker, which a page may still show. Another
// session's are tried once, and only if this client has them too.
func (s *Session) maskAgain(ctx context.Context, secrets vault.Vault) error {
	own := s.Unmasked()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(s.host.Unmasked(), own...)))) {
		s.mu.Lock()
		sought := slices.Contains(s.sought, name)
		s.mu.Unlock()
		if sought || !slices.Contains(own, name) && secrets.Check(name) != nil {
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
				Advise("Tell the user. If they cannot put that right, `opencode-browser release %s` closes the tabs.", s.id)
		default:
			s.tabs.Note(reply.Note("The secret " + name + " cannot be fetched now, so it is no longer masked. Keep away from pages that show it."))
		}
		s.mu.Lock()
		if s.sought = append(s.sought, name); err != nil {
			s.secrets = slices.DeleteFunc(s.secrets, func(other string) bool { return other == name })
		}
		s.mu.Unlock()
	}
	return nil
}
