package desktop

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

//go:embed shield.js
var shieldModule string

// comments are left out of what every document is sent.
var comments = regexp.MustCompile(`(?m)^[ \t]*(/\*\*([^*]|\*[^/])*\*/)?`)

var shieldFunction = sync.OnceValue(func() string {
	_, function, _ := strings.Cut(shieldModule, "\nexport ")
	return comments.ReplaceAllString(function, "")
})

// KeyListeners is how many a shield adds to each document, where they look like the page's own.
const KeyListeners = 1

// Shield connects one tab's documents to a [Desktop]. It is safe for concurrent use.
type Shield struct {
	key     string
	prompts bool
	desktop *Desktop

	documents map[document]bool
	// person says that the last input was theirs.
	person bool
	// passkeys says that the tab has a virtual authenticator, which needs no prompt.
	passkeys bool
	// acting counts the agent's actions that are under way. acted is when the last ended, and scripted when a script last spoke.
	acting          int
	acted, scripted time.Time
}

// Shield returns one for a tab of the session.
func (d *Desktop) Shield(target string) *Shield {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := &Shield{key: "_" + target, prompts: true, desktop: d, documents: map[document]bool{}, person: d.person}
	if d.shields == nil {
		d.shields = map[*Shield]bool{}
	}
	d.shields[s] = true
	return s
}

// RemoteShield returns one for a tab that the person uses from afar. It gives them the clipboard, leaves their prompts
// alone, and never steps aside.
func (d *Desktop) RemoteShield(target string) *Shield {
	return &Shield{key: "_remote" + target, desktop: d, documents: map[document]bool{}, acting: 1}
}

// document is one that has a shield.
type document struct {
	process cdp.Process
	context runtime.ExecutionContextID
}

// word is a message to one.
type word struct {
	Person *bool `json:"person,omitempty"`
	// ID is that of a read of the clipboard or a request for a passkey, which is refused if there is no Content.
	ID      int     `json:"id,omitempty"`
	Content Content `json:"content,omitzero"`
}

func (s *Shield) say(doc document, w word) cdp.Command {
	expression := fmt.Sprintf("performance.dispatchEvent(new CustomEvent(%q, {detail: %s}))", s.key, text.Marshal(w))
	return cdp.Bind(runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ContextID: doc.context, Silent: new(true)})
}

// SetUp returns the commands for a process that has frames, and in which the Runtime domain is on.
func (s *Shield) SetUp() []cdp.Command {
	source := fmt.Sprintf("(%s)(%q, %t)", shieldFunction(), s.key, s.prompts)
	return []cdp.Command{
		cdp.Bind(runtime.AddBinding, runtime.AddBindingParams{Name: s.key}),
		cdp.Bind(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source, RunImmediately: new(true)}),
	}
}

// Undo returns the commands that give a process's documents the real desktop for good.
func (s *Shield) Undo(p cdp.Process) (commands []cdp.Command) {
	for _, doc := range s.forget(func(doc document) bool { return doc.process == p }) {
		commands = append(commands, s.say(doc, word{Person: new(true)}))
	}
	return commands
}

// AllowPasskeys lets the tab's requests for one through, or has them refused again.
func (s *Shield) AllowPasskeys(allow bool) {
	s.desktop.mu.Lock()
	defer s.desktop.mu.Unlock()
	s.passkeys = allow
}

// Close is for when the tab has gone.
func (s *Shield) Close() {
	s.desktop.mu.Lock()
	defer s.desktop.mu.Unlock()
	delete(s.desktop.shields, s)
}

func (s *Shield) forget(which func(document) bool) (forgotten []document) {
	d := s.desktop
	d.mu.Lock()
	defer d.mu.Unlock()
	for doc := range s.documents {
		if which(doc) {
			forgotten = append(forgotten, doc)
			delete(s.documents, doc)
		}
	}
	return forgotten
}

// Observe takes in one of the tab's events.
func (s *Shield) Observe(e cdp.Event) {
	cdp.On(e, runtime.BindingCalled, func(called *runtime.EventBindingCalled) {
		if called.Name == s.key {
			s.hear(document{e.Process, called.ExecutionContextID}, called.Payload)
		}
	})
	switch e.Method {
	case runtime.ExecutionContextDestroyed.Method:
		var gone struct {
			ID runtime.ExecutionContextID `json:"executionContextId"`
		}
		if e.Into(&gone) == nil {
			s.forget(func(doc document) bool { return doc.process == e.Process && doc.context == gone.ID })
		}
	case runtime.ExecutionContextsCleared.Method:
		s.forget(func(doc document) bool { return doc.process == e.Process || e.Process.Main() })
	case cdp.Driven:
		s.giveTo(false, func() { s.scripted = time.Now() })
	}
}

func (s *Shield) hear(from document, payload string) {
	var m struct {
		Kind, Text, Draft string
		ID                int
		Content           Content
	}
	if json.Unmarshal([]byte(payload), &m) != nil {
		return
	}
	d := s.desktop
	d.mu.Lock()
	s.documents[from] = true
	person, passkeys := s.person, s.passkeys
	d.mu.Unlock()

	switch m.Kind {
	case "here", "back":
		if person || m.Kind == "back" { // a new one takes the turn to be the agent's
			from.process.Send(s.say(from, word{Person: &person}))
		}
	case "input":
		s.onInput()
	case "copied":
		d.Write(m.Content)
	case "read":
		from.process.Send(s.say(from, word{ID: m.ID, Content: s.offer()}))
	case "get", "create": // a passkey
		answer := word{ID: m.ID, Content: Content{}}
		if !passkeys {
			answer.Content = nil
			d.noteAsked("passkey")
		} else if m.Kind == "create" { // which Chromium does only in the tab that a window shows
			cdp.Post(from.process, page.BringToFront, protocol.Empty{})
		}
		from.process.Send(s.say(from, answer))
	case "asked":
		d.noteAsked(text.Cut(m.Text, maxName))
	case "typed":
		if d.Typed != nil && person && len(m.Text) <= maxPassword {
			d.Typed(m.Text, m.Draft)
		}
	}
}

// These bound a prompt's name, and what is taken for a password.
const maxName, maxPassword = 40, 1000
