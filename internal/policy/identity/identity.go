// Package identity keeps the person's named sign-ins, each in a private file.
//
// Sessions only read them. No error repeats a cookie's or an item's value.
package identity

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const extension = ".json"

// Store is the directory that holds them.
type Store string

// CheckName fails unless an identity may be called this.
func CheckName(name string) error {
	if !config.Name.MatchString(name) {
		return fault.New(fault.InvalidArguments, "%s cannot be an identity's name", text.Quote(name, 80)).Advise(config.NameRule)
	}
	return nil
}

func (s Store) path(name string) string { return filepath.Join(string(s), name+extension) }

// Names lists them in order.
func (s Store) Names() (names []string) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok && CheckName(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Has reports whether there is one of this name.
func (s Store) Has(name string) bool { return slices.Contains(s.Names(), name) }

func (s Store) unknown(name string) error {
	err := fault.New(fault.InvalidArguments, "there is no identity %s", text.Quote(name, 80))
	if names := s.Names(); names != nil {
		return err.Advise("The identities are %s.", strings.Join(names, ", "))
	}
	return err.Advise("There are none. The user can make one with `opencode-browser open --identity NAME URL`.")
}

// NotOpen is the error for saving one that nobody is signing in to.
func NotOpen(name string) error {
	return fault.New(fault.InvalidArguments, "no sign-in as %s is open", text.Quote(name, 80)).Advise("Sign in with `opencode-browser open --identity NAME URL` first.")
}

// Load returns what an identity holds.
func (s Store) Load(name string) (storage.State, error) {
	if !s.Has(name) {
		return storage.State{}, s.unknown(name)
	}
	held, _, err := Read(s.path(name))
	if err != nil {
		return held, fault.New(fault.ConfigInvalid, "%v", err).Advise("The user can import the identity again, or remove it.")
	}
	return held, nil
}

// Save makes or replaces an identity, unless a later release wrote it.
func (s Store) Save(name string, held storage.State) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if held.Empty() {
		return fault.New(fault.InvalidArguments, "there is no cookie, local storage or IndexedDB to keep as %s", name).
			Advise("Nothing was changed. Sign in first.")
	}
	if _, _, err := Read(s.path(name)); errors.Is(err, errNewer) {
		return fault.New(fault.ConfigInvalid, "%v", err).Advise("Nothing was changed. Upgrade, or choose another name.")
	}
	err := atomicfile.MakePrivateDir(string(s))
	if err == nil {
		err = atomicfile.WriteDurably(s.path(name), encode(held, latestVersion))
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno // without the temporary file's name
	}
	if err != nil {
		return fault.New(fault.ActionFailed, "cannot write %s: %v", s.path(name), err).
			Advise("Nothing was changed. Make room there or correct its permissions, and run the command again.")
	}
	return nil
}

// Digest changes whenever an identity's file does. It is empty if there is none.
func (s Store) Digest(name string) string {
	data, err := os.ReadFile(s.path(name))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Export writes an identity as Playwright's storage state.
func (s Store) Export(name, path string) (storage.State, error) {
	held, err := s.Load(name)
	if err != nil {
		return held, err
	}
	return held, atomicfile.ReplacePrivately(path, encode(held, 0))
}

// Remove deletes an identity.
func (s Store) Remove(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	err := os.Remove(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return s.unknown(name)
	}
	return err
}

// Describe counts what is held.
func Describe(held storage.State) string {
	return fmt.Sprintf("%d cookie(s), local storage for %d origin(s), and IndexedDB for %d",
		len(held.Cookies), len(held.Local), len(held.Databases))
}

// Omissions lists what an identity could not hold, on lines that follow another. Sites chose some of the words.
func Omissions(omitted []string) string {
	if len(omitted) == 0 {
		return ""
	}
	lines := []string{"\nIt lacks the following. If the site keeps its sign-in there, the identity is signed out:"}
	for _, what := range omitted {
		lines = append(lines, text.Line(what, 300))
	}
	return strings.Join(lines, "\n  ")
}
