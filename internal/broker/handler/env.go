package handler

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/vault"
)

// Env is all that one step of a call may use.
type Env struct {
	Browser  *cdp.Browser
	Headless bool
	Tabs     *tab.Set
	Lease    *devtools.Lease
	// Guard has the session's limits and the calling client too.
	Guard    guard.Guard
	Output   output.Writer
	Person   Person
	Vault    vault.Vault
	Past     Past
	Approver Approver
	// Mocks are the rules in force, as they stood when the step began.
	Mocks []mock.Rule
	// SwapMocks puts rules in force for the session, and returns the last.
	SwapMocks func(*mock.Set) *mock.Set

	// Jar is for the tabs that name none.
	Jar Jar
	// NoteSecret has a secret masked, for every session, before it is typed.
	NoteSecret func(name, value string)
	// Last says that no step follows, and Leads that the next is to read what this one loads.
	Last, Leads bool
	// Replay says that no model reads the reply, and that the step is not to be recorded.
	Replay bool
	// Overtook says that another call of the session is still running.
	Overtook bool
	// NoImages says that the caller has nowhere to show one.
	NoImages bool

	// URL is set to where the step acts, unless it is set already.
	URL string

	// Untouched says that a step which may change its page has not begun to, so that it can start again.
	Untouched bool

	action *action.Action
	page   string
	tab    *tab.Tab
	// usesUID says that the step has named an element that cannot be looked for again.
	usesUID    bool
	runsScript bool
	located    []page.Element
	draft      draft
	account    account
}

// Person is whoever watches over a session.
type Person interface {
	// Ask shows a request until withdraw is called. answer gets whether it was done.
	// One that is unanswered is kept if they have taken over, and asking it again waits on.
	Ask(page reply.Handle, message string) (answer <-chan bool, withdraw func(unanswered bool) (kept bool))
}

// Past is what the session has done so far.
type Past interface {
	History() flow.History
	Passwords() *flow.Passwords
}

// Approver has the writes that wait for the person.
type Approver interface {
	// Await returns when the step has none, and reports whether it had to wait.
	Await(context.Context) (waited bool)
}

// Tab returns the one that the step is for.
func (env *Env) Tab() (*tab.Tab, error) {
	t, err := env.Tabs.Pick(env.page, env.action.Class == action.Writes)
	if err == nil && env.URL == "" {
		state := t.State()
		env.URL, env.account.title = state.URL, state.Title
	}
	if env.tab = t; err == nil && env.runsScript {
		t.Ref.NoteScript()
	}
	return t, err
}

// MovedTo returns the address of the step's tab, if that is no longer the one at which the step began.
func (env *Env) MovedTo() (address string, moved bool) {
	if env.tab != nil {
		address = env.tab.State().URL
	}
	return address, address != "" && address != env.URL
}

// permittedTab is Tab for an action that reads or uses the page. It refuses one that is
// out of bounds, as it can be by the person's hand or through its history.
func (env *Env) permittedTab() (*tab.Tab, error) {
	t, err := env.Tab()
	if err != nil {
		return nil, err
	}
	if at := t.State().URL; at != "" && !strings.HasPrefix(at, "chrome-error:") {
		return t, env.Guard.Allows(at)
	}
	return t, nil
}

// work is what a handler does in a tab.
type work func(context.Context, *tab.Tab) (reply.Result, error)

// Do runs work in the step's tab. If an element that a target described goes before it is
// used, as on a page that reloads, the work starts again.
func (env *Env) Do(ctx context.Context, o tab.Options, do work) (result reply.Result, err error) {
	t, err := env.permittedTab()
	if err != nil {
		return nil, err
	}
	err = t.Do(ctx, o, func(ctx context.Context) (err error) {
		for deadline := time.Now().Add(2 * page.Patience); ; t.Page.Release() {
			env.located = nil
			if result, err = do(ctx, t); fault.Has(err, fault.StaleElement) {
				for _, e := range env.located {
					err = cmp.Or(e.Reused(ctx), err)
				}
			}
			if !fault.Has(err, fault.StaleElement) || env.usesUID || time.Now().After(deadline) {
				return err
			}
		}
	})
	return result, err
}

// inTab makes a handler of work that is done in the step's tab.
func inTab[A any](
	do func(context.Context, *Env, *tab.Tab, A) (reply.Result, error),
) func(context.Context, *Env, A) (reply.Result, error) {
	return func(ctx context.Context, env *Env, args A) (reply.Result, error) {
		return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) { return do(ctx, env, t, args) })
	}
}

// locator turns an argument into what a tab looks for.
func (env *Env) locator(given action.Element) tab.Locator {
	env.usesUID = env.usesUID || given.UID != ""
	l := tab.Locator{UID: given.UID, Target: snapshot.Target{Role: given.Role, Name: given.Name, Exact: given.Exact && given.Name != ""}, Selector: given.Selector, Nth: given.Nth}
	if given.TestID != "" {
		if l.Selector != "" {
			l.Selector = ":is(" + l.Selector + ")"
		}
		l.Selector += `[data-testid="` + cssEscapes.Replace(given.TestID) + `"]`
	}
	if given.Within != nil {
		l.Within = new(env.locator(*given.Within))
	}
	return l
}

var cssEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\a `, "\r", `\d `, "\f", `\c `)

// locate returns what an argument names. One that is not given names none.
func (env *Env) locate(ctx context.Context, t *tab.Tab, given action.Element) (tab.Element, error) {
	if !given.Given() {
		return tab.Element{}, nil
	}
	e, err := t.Tree.Locate(ctx, env.locator(given))
	if err == nil {
		env.located = append(env.located, e.Element)
		env.account.noteKnown(given, e)
	}
	return e, err
}

// element is locate, and remembers what the element is.
func (env *Env) element(ctx context.Context, t *tab.Tab, given action.Element) (tab.Element, error) {
	e, err := env.locate(ctx, t, given)
	if err == nil {
		env.noteElement(ctx, t, given, e, nil)
	}
	return e, err
}

// ErrHeld ends a step because the person has paused its session, or taken over.
var ErrHeld = errors.New("the person holds the session")

// headerHost reports whether the user lets an address have any tab's extra headers.
func headerHost(limits config.Limits) func(*url.URL) bool {
	return func(u *url.URL) bool { return guard.Listed(limits.HeaderHosts, u) }
}
