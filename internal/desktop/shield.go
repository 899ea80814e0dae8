package desktop

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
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
}

// Shield returns the one for a tab of the session.
func (d *Desktop) Shield(target string) *Shield { return &Shield{"_" + target, true, d} }

// RemoteShield returns one for a tab that the person uses from afar. It gives them the clipboard, and leaves their prompts alone.
func (d *Desktop) RemoteShield(target string) *Shield {
	d.acting = 1 // so that it never steps aside
	return &Shield{"_remote" + target, false, d}
}

// document is one that has a shield.
type document struct {
	key     string
	process cdp.Process
	context runtime.ExecutionContextID
}

// word is a message to one.
type word struct {
	Person *bool `json:"person,omitempty"`
	// ID is that of a read of the clipboard, which is refused if there is no Content.
	ID      int      `json:"id,omitempty"`
	Content *Content `json:"content,omitempty"`
}

func (doc document) say(w word) cdp.Command {
	expression := fmt.Sprintf("performance.dispatchEvent(new CustomEvent(%q, {detail: %s}))", doc.key, text.Marshal(w))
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
		commands = append(commands, doc.say(word{Person: new(true)}))
	}
	return commands
}

// Close is for when the tab has gone.
func (s *Shield) Close() { s.forget(func(document) bool { return true }) }

func (s *Shield) forget(which func(document) bool) (forgotten []document) {
	d := s.desktop
	d.mu.Lock()
	defer d.mu.Unlock()
	for doc := range d.documents {
		if doc.key == s.key && which(doc) {
			forgotten = append(forgotten, doc)
			delete(d.documents, doc)
		}
	}
	return forgotten
}

// Observe takes in one of the tab's events.
func (s *Shield) Observe(e cdp.Event) {
	cdp.On(e, runtime.BindingCalled, func(called *runtime.EventBindingCalled) {
		if called.Name == s.key {
			s.hear(document{s.key, e.Process, called.ExecutionContextID}, called.Payload)
		}
	})
	switch d := s.desktop; e.Method {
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
		d.giveTo(false, func() { d.scripted = time.Now() })
	}
}

func (s *Shield) hear(from document, payload string) {
	var m struct {
		Kind, Draft string
		ID          int
		Content
	}
	if json.Unmarshal([]byte(payload), &m) != nil {
		return
	}
	d := s.desktop
	d.mu.Lock()
	if d.documents == nil {
		d.documents = map[document]bool{}
	}
	d.documents[from] = true
	person := d.person
	d.mu.Unlock()

	switch m.Kind {
	case "here", "back":
		if person || m.Kind == "back" { // a new one takes the turn to be the agent's
			from.process.Send(from.say(word{Person: &person}))
		}
	case "input":
		d.onInput()
	case "copied":
		d.Write(m.Text, m.HTML)
	case "read":
		from.process.Send(from.say(word{ID: m.ID, Content: d.offer()}))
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
