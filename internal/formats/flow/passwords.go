package flow

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Passwords are those that a session has typed. Each is written as a variable wherever it turns up. They are safe for concurrent use.
type Passwords struct {
	mu sync.Mutex
	// labels has that of the field which each went into.
	labels map[string]string
	// keyed are those that were typed a key at a time, the last of which may not be whole yet.
	keyed []string
}

// Note adds one.
func (p *Passwords) Note(value, label string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.labels[value]; known || value == "" {
		return
	} else if p.labels == nil {
		p.labels = map[string]string{}
	}
	p.labels[value] = label
}

// NoteKeys adds what a step's keys typed in a password's field. With "" it ends that password.
func (p *Passwords) NoteKeys(typed string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.keyed); n == 0 || typed == "" && p.keyed[n-1] != "" {
		p.keyed = append(p.keyed, "")
	}
	p.keyed[len(p.keyed)-1] += typed
}

func (p *Passwords) labelled() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.labels)
}

// Masks hide the passwords that a session has typed, however they are encoded.
type Masks struct {
	// All is for what is sent or run. Distinct leaves out those that may be common words, and is for any text.
	All, Distinct *secret.Mask
}

// Masks returns those for the passwords so far.
func (p *Passwords) Masks() Masks {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := Masks{new(secret.Mask), new(secret.Mask)}
	for _, password := range slices.AppendSeq(slices.Clone(p.keyed), maps.Keys(p.labels)) {
		if m.All.Add("password", password); secret.Distinct(password) {
			m.Distinct.Add("password", password)
		}
	}
	return m
}

// HideInURL looks for a short password only in the query.
func (m Masks) HideInURL(address string) string {
	if path, query, ok := strings.Cut(address, "?"); ok {
		return m.Distinct.Hide(path) + "?" + m.All.Hide(query)
	}
	return m.Distinct.Hide(address)
}

var (
	notInName = regexp.MustCompile(`[^A-Z0-9]+`)
	// theWord names the field in many a script, whether or not it is the password too.
	theWord = regexp.MustCompile(`(?i)password`)
)

// variableFor makes a variable's name of some words. Its prefix keeps it from being one that a shell sets, such as PWD.
func variableFor(words, otherwise string) Variable {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(words), "_"), "_")
	if name == "" || len(name) > 40 {
		name = otherwise
	}
	return Variable{"FLOW_" + name}
}

// variableIn returns the one that stands for a text which is a credential, or holds one.
func (w *writer) variableIn(key, value string) (v Variable, ok bool) {
	label, whole := w.passwords[value]
	whole = whole && slices.Contains([]string{"value", "text", "textGone", "promptText"}, key)
	if !whole && !w.holdsCredential(key, value) {
		return v, false
	}
	// A rule's json has a name of its own, by which a replay tells it from data.
	if v, ok = w.variables[value]; ok && (key != "json" || strings.HasPrefix(v.Name, jsonVariable)) {
		return v, true
	}
	if !whole {
		label = key
	}
	v = variableFor(label, "PASSWORD")
	for n, base := 2, v.Name; slices.Contains(w.flow.Variables, v.Name); n++ {
		v.Name = fmt.Sprint(base, "_", n)
	}
	w.variables[value], w.flow.Variables = v, append(w.flow.Variables, v.Name)
	if !whole {
		w.flow.Notes = append(w.flow.Notes, fmt.Sprintf("The %s of step %d holds a credential, so all of it comes from %s.", key, len(w.flow.Steps)+1, v.Name))
	}
	return v, true
}

func (w *writer) holdsCredential(key, value string) bool {
	if key != "secret" && w.mask.Page(value) != value || w.masks.Distinct.Hide(value) != value {
		return true
	}
	switch rest := theWord.ReplaceAllString(value, " "); key {
	case "url":
		u, err := url.Parse(value)
		return err == nil && u.User != nil || secret.Holds(value) || w.masks.HideInURL(rest) != rest
	case "function", "initScript", "dialogAction", "body", "json", "headers", "extraHttpHeaders":
		headers, _ := action.Unquote(value).(map[string]any)
		named := secret.Holds(value) || slices.ContainsFunc(slices.Collect(maps.Keys(headers)), secret.Named)
		return w.masks.All.Hide(rest) != rest || named && !isAnswer(key)
	}
	return false
}

// isAnswer reports whether an argument is part of what a mock answers, for which a masked credential does as well as any.
func isAnswer(key string) bool { return key == "body" || key == "json" || key == "headers" }
