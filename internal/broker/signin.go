package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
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
	// stored has what each one's file held when it was last opened or saved.
	stored map[string]cdp.Storage
}

// begin reports whether the identity's file has changed, so that a sign-in that is open is not of it.
func (s *signIns) begin(name string, stored cdp.Storage) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed = !reflect.DeepEqual(s.stored[name], stored)
	s.unsaved[name], s.stored[name] = time.Now(), stored
	return changed
}

func (s *signIns) saved(name string, stored cdp.Storage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unsaved, name)
	s.stored[name] = stored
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
	if b.signIns.begin(name, held) {
		browser.EndSignIn(name)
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
	stored, _ := identity.Store(client.Identities()).Load(name) // as it reads back
	b.signIns.saved(name, stored)
	return fmt.Sprintf("Saved %s: %s. You can close its tabs.", name, identity.Describe(held)), nil
}
