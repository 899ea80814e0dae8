package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/identity"
)

// signIns has when each identity was opened that has not been saved since. Only the running browser has what that holds.
type signIns struct {
	mu      sync.Mutex
	unsaved map[string]time.Time
}

// note returns whether the identity was unsaved before.
func (s *signIns) note(name string, unsaved bool) (was bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, was = s.unsaved[name]
	if delete(s.unsaved, name); unsaved {
		s.unsaved[name] = time.Now()
	}
	return was
}

// waiting reports whether any has been unsaved for less than a limit, of which 0 is none.
func (s *signIns) waiting(limit time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.unsaved, func(_ string, opened time.Time) bool { return limit > 0 && time.Since(opened) > limit })
	return len(s.unsaved) > 0
}

func (b *Broker) openSignIn(ctx context.Context, client *config.Config, browser *cdp.Browser, name, address string) (err error) {
	var held cdp.Storage
	if store := identity.Store(client.Identities()); store.Has(name) {
		if held, err = store.Load(name); err != nil {
			return err
		}
	}
	if !b.signIns.note(name, true) {
		browser.EndSignIn(name) // its file may have changed
	}
	return browser.OpenSignIn(ctx, name, held, address)
}

func (b *Broker) saveSignIn(ctx context.Context, client *config.Config, name string) (string, error) {
	held, err := cdp.Storage{}, cdp.ErrNoSignIn
	if r := b.browsers.running(); r != nil {
		held, err = r.cdp.SignIn(ctx, name)
	}
	switch {
	case errors.Is(err, cdp.ErrNoSignIn):
		return "", identity.NotOpen(name)
	case errors.Is(err, cdp.ErrStorage):
		return "", fault.New(fault.ActionFailed, "%v", err).Advise("Nothing was changed. Try again.")
	case err == nil:
		err = identity.Store(client.Identities()).Save(name, held)
	}
	if err != nil {
		return "", err
	}
	b.signIns.note(name, false)
	return fmt.Sprintf("Saved %s: %s. You can close its tabs.", name, identity.Describe(held)), nil
}
