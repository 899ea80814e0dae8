package page

import (
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxQuestion bounds a page's words in one.
const maxQuestion = 4000

// Question is something that a window would ask the person outside the page.
type Question struct {
	ID string `json:"id"`
	// Kind is a dialog's type, or else "login", "files", "list" or "picker".
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Origin is an address at that of whoever asks, which may be a frame.
	Origin string `json:"origin"`
	// Value is the answer that is offered.
	Value string `json:"value"`
	// Type is a picker's, as of an input, or the kinds of file that are wanted.
	Type     string `json:"type"`
	Multiple bool   `json:"multiple"`
	Options  []struct {
		Label    string `json:"label"`
		Group    string `json:"group"`
		Index    int    `json:"index"`
		Disabled bool   `json:"disabled"`
	} `json:"options"`
}

// Answer is the person's to the question with its ID. The zero value cancels.
type Answer struct {
	ID       string `json:"id"`
	Accept   bool   `json:"accept"`
	Value    string `json:"value"`
	Password string `json:"password"`
	// Files reach the page from memory, so that no copy is left for a model to find.
	Files []struct {
		Name   string `json:"name"`
		Type   string `json:"type"`
		Base64 string `json:"base64"`
	} `json:"files"`
}

// login is a request that waits for HTTP authentication.
type login struct {
	// id is not the request's, which asks again after a wrong password.
	id        string
	process   cdp.Process
	request   fetch.RequestID
	challenge fetch.AuthChallenge
}

// blocking returns the question for which the page waits, if there is one.
func (s *Seat) blocking() *Question {
	if t := s.state(); t.Dialog != nil {
		return &Question{ID: fmt.Sprint("dialog", t.Dialogs), Kind: t.Dialog.Type, Message: text.Cut(t.Dialog.Message, maxQuestion), Value: t.Dialog.DefaultText, Origin: t.Dialog.URL}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.logins) == 0 {
		return nil
	}
	first := s.logins[0]
	return &Question{ID: first.id, Kind: "login", Message: text.Line(first.challenge.Realm, 200), Origin: first.challenge.Origin}
}

func (s *Seat) ask(q *Question, in document) {
	s.asked++
	q.ID, s.control, s.controlIn = fmt.Sprint("control", s.asked), q, s.page.documents[s.page.number(in)]
}

// noteChooser turns a file chooser that has opened into a question.
func (s *Seat) noteChooser(ctx context.Context) {
	s.mu.Lock()
	e := s.chooser
	s.mu.Unlock()
	var opened cdppage.EventFileChooserOpened
	if e == nil || e.Into(&opened) != nil {
		return
	}
	p, q := s.page, &Question{Kind: "alert", Message: "It wants a file in a way that only a browser's window can answer."}
	number := p.number(document{frame: frame{opened.FrameID, e.Process}})
	input := Element{Ref: snapshot.Ref{Document: number, Node: int(opened.BackendNodeID)}, doc: p.documents[number]}
	if handle, err := p.handle(ctx, input); err == nil {
		q, _ = help[*Question](ctx, p, input.doc.frame, "describeChooser", nil, handle)
	}
	if ctx.Err() != nil {
		return // until the next look
	}
	s.mu.Lock()
	if s.chooser == e {
		s.chooser = nil
	}
	s.mu.Unlock()
	if q != nil {
		s.ask(q, input.doc)
	}
}

// answer does nothing if the question has gone, as at a second click.
func (s *Seat) answer(ctx context.Context, a Answer) error {
	ctx, cancel := context.WithTimeout(ctx, gestureTimeout)
	defer cancel()
	switch q := s.blocking(); {
	case q != nil && q.ID == a.ID && q.Kind == "login":
		s.conceal(a.Password)
		s.logIn(a)
	case q != nil && q.ID == a.ID:
		if a.Value != q.Value {
			s.conceal(a.Value)
		}
		return s.browser.Answer(ctx, s.owner, s.target, a.Accept, a.Value)
	case q == nil && s.control != nil && s.control.ID == a.ID:
		ctx, cancel := s.briefly(ctx, gestureTimeout)
		defer cancel()
		if err := s.answerControl(ctx, a); err != nil && s.blocking() == nil {
			return fault.New(fault.ActionFailed, "The page may not have taken your choice.")
		}
	}
	return nil
}

// logIn answers every request that waits with the same challenge as the first.
func (s *Seat) logIn(a Answer) {
	response := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
	if a.Accept {
		response = &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: a.Value, Password: a.Password}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.logins, func(l login) bool { return l.id == a.ID })
	if i < 0 {
		return
	}
	challenge := s.logins[i].challenge
	s.logins = slices.DeleteFunc(s.logins, func(l login) bool {
		if l.challenge == challenge {
			cdp.Post(l.process, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: l.request, AuthChallengeResponse: response})
		}
		return l.challenge == challenge
	})
}

func (s *Seat) answerControl(ctx context.Context, a Answer) error {
	p, in, kind := s.page, s.controlIn.frame, s.control.Kind
	s.control = nil
	if kind == "alert" {
		return nil
	}
	if open, _ := help[bool](ctx, p, in, "isPopupOpen"); open { // which takes the key, so that the page does not hear it
		if err := sendKey(p.top(), kb.KeyDown, namedKeys()["Escape"], 0).Wait(ctx); err != nil {
			return err
		}
	}
	return p.run(ctx, in, "answerControl", a)
}
