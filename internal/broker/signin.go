package broker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/identity"
)

const signInsVersion = 1

// signIn is an identity that the person has opened. Only the running browser has what it holds.
type signIn struct {
	cdp.SignIn
	// Unsaved is when it was opened, if it has not been saved since.
	Unsaved time.Time `json:"unsaved,omitzero"`
	// Digest is that of the identity's file when it was last opened or saved.
	Digest string `json:"digest,omitempty"`
}

type signInsFile struct {
	Version int               `json:"version"`
	Open    map[string]signIn `json:"open"`
}

// signIns keeps a record of those that are open, from which a broker's successor can save them.
type signIns struct {
	path string
	held func() bool // whether the profile's files are this broker's to write

	mu   sync.Mutex
	open map[string]signIn

	writing turn.Queue
	written []byte
}

// openSignIns takes a record that is missing or not understood for an empty one.
func openSignIns(path string, held func() bool) *signIns {
	s := &signIns{path: path, held: held, open: map[string]signIn{}}
	s.written, _ = os.ReadFile(path)
	var f signInsFile
	if json.Unmarshal(s.written, &f) == nil && f.Version == signInsVersion {
		maps.Copy(s.open, f.Open)
	}
	return s
}

func (s *signIns) all() map[string]signIn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.open)
}

// resume tells a new connection of those on record. The next call of record drops any that have ended.
func (s *signIns) resume(ctx context.Context, browser *cdp.Browser) {
	ctx, cancel := context.WithTimeout(ctx, promptTimeout)
	defer cancel()
	for name, earlier := range s.all() {
		_ = browser.SignIns.Resume(ctx, name, earlier.SignIn)
	}
}

// note says that an identity has been opened, or with a zero time that it has been saved.
func (s *signIns) note(browser *cdp.Browser, name, digest string, unsaved time.Time) {
	s.update(browser.SignIns.All, func() { s.open[name] = signIn{Unsaved: unsaved, Digest: digest} })
}

// record brings the record up to date with the browser's own list.
func (s *signIns) record(list func() map[string]cdp.SignIn) { s.update(list, func() {}) }

// update calls change with mu held. Callers take turns, so that no list is older than the one before it.
func (s *signIns) update(list func() map[string]cdp.SignIn, change func()) {
	place := s.writing.Join()
	defer place.Leave()
	<-place.Ready()
	now := list()
	s.mu.Lock()
	change()
	for name, known := range s.open {
		known.SignIn = now[name]
		s.open[name] = known
	}
	maps.DeleteFunc(s.open, func(_ string, known signIn) bool { return known.Context == "" })
	var data []byte
	if len(s.open) > 0 {
		data, _ = json.Marshal(signInsFile{signInsVersion, s.open}) // plain data
	}
	s.mu.Unlock()
	if !bytes.Equal(data, s.written) && s.held() && s.write(data) == nil { // only a later broker needs it
		s.written = data
	}
}

func (s *signIns) write(data []byte) error {
	if data == nil {
		return os.RemoveAll(s.path)
	}
	return atomicfile.Write(s.path, data)
}

// forget is for when the browser has gone.
func (s *signIns) forget() { s.record(func() map[string]cdp.SignIn { return nil }) }

// waiting reports whether any has been unsaved for less than a limit, of which 0 is none.
func (s *signIns) waiting(limit time.Duration) bool {
	for _, known := range s.all() {
		if !known.Unsaved.IsZero() && (limit == 0 || time.Since(known.Unsaved) < limit) {
			return true
		}
	}
	return false
}

func (b *Broker) openSignIn(ctx context.Context, client *config.Config, browser *cdp.Browser, name, address string) (err error) {
	var held storage.State
	store := identity.Store(client.Identities())
	digest := store.Digest(name)
	if digest != "" {
		if held, err = store.Load(name); err != nil {
			return err
		}
	}
	if b.signIns.all()[name].Digest != digest { // so the sign-in that is open is not of this file
		browser.SignIns.End(name)
	}
	err = browser.SignIns.Open(ctx, name, held.Write, held.Origins(), address)
	b.signIns.note(browser, name, digest, time.Now())
	if errors.Is(err, storage.ErrFailed) {
		return fault.New(fault.ActionFailed, "%v", err).Advise("Import the identity again, or remove it and sign in afresh.")
	}
	return err
}

func (b *Broker) saveSignIn(ctx context.Context, client *config.Config, name string) (string, error) {
	_, onRecord := b.signIns.all()[name]
	browser, err := b.browsers.reach(ctx, client, onRecord)
	if err != nil {
		return "", err
	}
	if browser == nil {
		return "", identity.NotOpen(name)
	}
	store := identity.Store(client.Identities())
	in, origins, omitted, err := browser.SignIns.Survey(ctx, name)
	if err != nil {
		return "", identity.NotOpen(name)
	}
	held, more, err := storage.Read(ctx, in, origins)
	omitted = append(omitted, more...)
	switch {
	case errors.Is(err, storage.ErrFailed):
		return "", fault.New(fault.ActionFailed, "%v", err).Advise("Nothing was changed. Try again.")
	case err != nil:
		return "", err
	case held.Empty() && omitted != nil:
		return "", fault.New(fault.ActionFailed, "the sign-in holds nothing that an identity can keep").
			Advise("Sign in with `opencode-browser open URL`, and lend that tab to a session.%s", identity.Omissions(omitted))
	}
	if err := store.Save(name, held); err != nil {
		return "", err
	}
	b.signIns.note(browser, name, store.Digest(name), time.Time{})
	return fmt.Sprintf("Saved %s: %s. You can close its tabs.%s", name, identity.Describe(held), identity.Omissions(omitted)), nil
}
