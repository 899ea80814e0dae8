package takeover

import (
	"context"
	"fmt"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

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
	// Refused says that the last answer to a login was wrong.
	Refused bool `json:"refused"`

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
func (t *Tab) blocking() *Question {
	if tab := t.state(); tab.Dialog != nil {
		return &Question{ID: fmt.Sprint("dialog", tab.Dialogs), Kind: tab.Dialog.Type, Message: text.Cut(tab.Dialog.Message, maxQuestion), Value: tab.Dialog.DefaultText, Origin: tab.Dialog.URL}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.logins) == 0 {
		return nil
	}
	first := t.logins[0]
	return &Question{
		ID: first.id, Kind: "login", Message: text.Line(first.challenge.Realm, 200), Origin: first.challenge.Origin,
		Refused: slices.Contains(t.tried, first.request),
	}
}

func (t *Tab) ask(q *Question, in page.Document) {
	t.asked++
	q.ID, t.control, t.controlIn = fmt.Sprint("control", t.asked), q, in
}

// noteChooser turns a file chooser that has opened into a question.
func (t *Tab) noteChooser(ctx context.Context) {
	t.mu.Lock()
	e := t.chooser
	t.mu.Unlock()
	var opened cdppage.EventFileChooserOpened
	if e == nil || e.Into(&opened) != nil {
		return
	}
	in := t.page.Frame(e.Process, opened.FrameID).Document(snapshot.Ref{})
	q, err := describeChooser(in.Frame, in.Element(int(opened.BackendNodeID), "")).Run(ctx)
	if fault.Has(err, fault.StaleElement) { // there is no input
		q = &Question{Kind: "alert", Message: "It wants a file in a way that only a browser's window can answer."}
	}
	if ctx.Err() != nil {
		return // until the next look
	}
	t.mu.Lock()
	if t.chooser == e {
		t.chooser = nil
	}
	t.mu.Unlock()
	if q != nil {
		t.ask(q, in)
	}
}

// answer does nothing if the question has gone, as at a second click.
func (t *Tab) answer(ctx context.Context, a Answer) error {
	ctx, cancel := context.WithTimeout(ctx, gestureTimeout)
	defer cancel()
	switch q := t.blocking(); {
	case q != nil && q.ID == a.ID && q.Kind == "login":
		t.conceal(a.Password)
		t.logIn(a)
	case q != nil && q.ID == a.ID:
		if a.Value != q.Value {
			t.conceal(a.Value)
		}
		return t.browser.Answer(ctx, t.owner, t.target, a.Accept, a.Value)
	case q == nil && t.control != nil && t.control.ID == a.ID:
		ctx, cancel := t.briefly(ctx, gestureTimeout)
		defer cancel()
		if err := t.answerControl(ctx, a); err != nil && t.blocking() == nil {
			return fault.New(fault.ActionFailed, "The page may not have taken your choice.")
		}
	}
	return nil
}

// logIn answers every request that waits with the same challenge as the first.
func (t *Tab) logIn(a Answer) {
	response := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
	if a.Accept {
		response = &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: a.Value, Password: a.Password}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.logins, func(l login) bool { return l.id == a.ID })
	if i < 0 {
		return
	}
	challenge := t.logins[i].challenge
	t.logins = slices.DeleteFunc(t.logins, func(l login) bool {
		if l.challenge == challenge {
			t.tried = append(t.tried, l.request)
			cdp.Post(l.process, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: l.request, AuthChallengeResponse: response})
		}
		return l.challenge == challenge
	})
}

func (t *Tab) answerControl(ctx context.Context, a Answer) error {
	p, in, kind := t.page, t.controlIn.Frame, t.control.Kind
	t.control = nil
	if kind == "alert" {
		return nil
	}
	if open, _ := isPopupOpen(in).Run(ctx); open { // which takes the key, so that the page does not hear it
		if err := input.SendKey(p.Top(), kb.KeyDown, input.NamedKeys()["Escape"], 0).Wait(ctx); err != nil {
			return err
		}
	}
	return answerControl(in, a).Do(ctx)
}
