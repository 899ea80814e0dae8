// Package credential keeps the named credentials of remote clients.
//
// It never stores a key, only its digest, and compares digests in constant time.
package credential

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
)

// maxCredentials bounds the work of checking a key.
const maxCredentials = 128

// Policy is how much a credential may do. Each includes those before it, and the
// zero value is none.
type Policy int

// The policies.
const (
	Chat Policy = iota + 1
	Read
	Full
)

var policyNames = []string{Chat: "chat", Read: "read", Full: "full"}

func (p Policy) String() string { return policyNames[p] }

// MarshalText writes its name.
func (p Policy) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a name.
func (p *Policy) UnmarshalText(name []byte) error {
	*p = Policy(max(0, slices.Index(policyNames, string(name))))
	if *p == 0 {
		return fmt.Errorf("the policy is chat, read or full, not %q", name)
	}
	return nil
}

// Rights are a policy and the separate grant of the browser.
type Rights struct {
	Policy  Policy `json:"policy"`
	Browser bool   `json:"browser"`
}

// Within returns the rights that both have.
func (r Rights) Within(most Rights) Rights {
	return Rights{min(r.Policy, most.Policy), r.Browser && most.Browser}
}

// Grants are what an agent may do under these rights. Only the full policy has the web,
// since a fetch reaches whatever the machine can.
func (r Rights) Grants() profile.Grants {
	full := r.Policy == Full
	return profile.Grants{Read: r.Policy >= Read, Web: full, Edit: full, Shell: full, Browser: r.Browser, Attended: true}
}

// Credential is one client's.
type Credential struct {
	Name string `json:"name"`
	// ID owns its sessions. It outlasts a rotation, and is never given to another.
	ID string `json:"id"`
	Rights
	Digest   string    `json:"digest"`
	Subjects []Subject `json:"oauth,omitempty"`
	Created  time.Time `json:"created"`
}

// Subject is an OAuth identity.
type Subject struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

var (
	validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
	validKey  = regexp.MustCompile(`^[!-~]{32,512}$`)
)

// NewKey returns a key of 260 random bits.
func NewKey() string { return "ocg_" + rand.Text() + rand.Text() }

func digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

// Set is all the credentials at one moment.
type Set []Credential

func (s Set) find(match func(Credential) bool) (Credential, bool) {
	if i := slices.IndexFunc(s, match); i >= 0 {
		return s[i], true
	}
	return Credential{}, false
}

// ByKey takes as long whichever credential has the key, if any does.
func (s Set) ByKey(key string) (found Credential, ok bool) {
	given := []byte(digest(key))
	for _, c := range s {
		if subtle.ConstantTimeCompare(given, []byte(c.Digest)) == 1 {
			found, ok = c, true
		}
	}
	return found, ok
}

// ByID finds a credential that has not been removed.
func (s Set) ByID(id string) (Credential, bool) {
	return s.find(func(c Credential) bool { return c.ID == id })
}

// BySubject finds the credential to which exactly this subject is mapped.
func (s Set) BySubject(subject Subject) (Credential, bool) {
	return s.find(func(c Credential) bool { return slices.Contains(c.Subjects, subject) })
}

// Named returns a credential to change.
func (s Set) Named(name string) (*Credential, error) {
	if i := slices.IndexFunc(s, func(c Credential) bool { return c.Name == name }); i >= 0 {
		return &s[i], nil
	}
	return nil, fmt.Errorf("there is no credential %q; `opencode-gateway credential list` shows them", name)
}

// Add makes a credential with a new identity.
func (s *Set) Add(name string, rights Rights, key string) error {
	switch _, err := s.Named(name); {
	case !validName.MatchString(name):
		return fmt.Errorf("%q is not a name: use up to 64 lowercase letters, digits, dots, dashes and underscores", name)
	case err == nil:
		return fmt.Errorf("there is a credential %q already; `opencode-gateway credential rotate` gives it a new key", name)
	case len(*s) >= maxCredentials:
		return fmt.Errorf("there are %d credentials, the most there can be", maxCredentials)
	}
	*s = append(*s, Credential{Name: name, ID: rand.Text(), Rights: rights, Created: time.Now().UTC().Truncate(time.Second)})
	return s.Rotate(name, key)
}

// Rotate replaces a credential's key.
func (s Set) Rotate(name, key string) error {
	c, err := s.Named(name)
	switch _, taken := s.ByKey(key); {
	case err != nil:
		return err
	case !validKey.MatchString(key):
		return errors.New("a key is 32 to 512 printable ASCII characters, with no spaces")
	case len(slices.Compact(slices.Sorted(slices.Values([]byte(key))))) < 8:
		return errors.New("that key is too easy to guess; leave it to the gateway to make one")
	case taken:
		return errors.New("that key is in use already")
	}
	c.Digest = digest(key)
	return nil
}

// Remove ends a credential, and with it the use of its sessions.
func (s *Set) Remove(name string) error {
	_, err := s.Named(name)
	*s = slices.DeleteFunc(*s, func(c Credential) bool { return c.Name == name })
	return err
}

// Map lets an OAuth subject act as a credential.
func (s Set) Map(name string, subject Subject) error {
	c, err := s.Named(name)
	switch other, taken := s.BySubject(subject); {
	case err != nil:
		return err
	case !strings.HasPrefix(subject.Issuer, "https://") || subject.Subject == "":
		return errors.New("give the issuer's https URL and the subject, exactly as its tokens have them")
	case taken && other.Name != name:
		return fmt.Errorf("that subject is mapped to %q; take it from there with --remove", other.Name)
	case !taken:
		c.Subjects = append(c.Subjects, subject)
	}
	return nil
}

// Unmap undoes Map.
func (s Set) Unmap(name string, subject Subject) error {
	c, err := s.Named(name)
	if err != nil {
		return err
	}
	if !slices.Contains(c.Subjects, subject) {
		return fmt.Errorf("that subject is not mapped to %q", name)
	}
	c.Subjects = slices.DeleteFunc(c.Subjects, func(other Subject) bool { return other == subject })
	return nil
}
