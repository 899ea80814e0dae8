package handler

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/identity"
)

func init() {
	Register(action.NavigatePage, navigatePage)
	Register(action.NewPage, newPage)
	Register(action.ListPages, listPages).Urgent()
	Register(action.SelectPage, selectPage)
	Register(action.ClosePage, closePage).Urgent()
	Register(action.HandleDialog, handleDialog).Urgent()
}

func navigatePage(ctx context.Context, env *Env, args action.NavigatePageArgs) (reply.Result, error) {
	if env.Tabs.NoneKnown() && args.URL != "" && env.page == "" {
		t, err := env.open(ctx, Jar{}, nil)
		if err != nil {
			return nil, err
		}
		env.Tabs.Select(t)
		return navigate(ctx, env, t, args)
	}
	t, err := env.Tab()
	if err != nil {
		return nil, err
	}
	if _, blocked := t.DialogOver(); blocked {
		return nil, tab.ErrBlocked
	}
	if state := t.State(); state.Crashed {
		env.Tabs.Note(reply.Revived(t.Handle))
		env.revive(ctx)
		if args.Type == "reload" {
			args.Type, args.URL = "url", state.URL
		}
	}
	return navigate(ctx, env, t, args)
}

func newPage(ctx context.Context, env *Env, args action.NewPageArgs) (reply.Result, error) {
	var seed cdp.Seed
	copied := reply.Note("No logins were copied, since that isolatedContext was there already. Give a new name for a new copy.")
	if args.CopyLogins && env.Jar == (Jar{}) { // a flow leaves the person's logins alone
		seed = copyLogins(args.URL, func(held storage.State, omitted []string) {
			copied = reply.LoginsCopied(len(held.Cookies), len(held.Origins()) > 0, omitted)
		})
	}
	t, err := env.open(ctx, Jar{Context: args.IsolatedContext, Identity: args.Identity}, seed)
	if err != nil {
		return nil, err
	} else if seed != nil {
		env.Tabs.Note(copied)
	}
	result, err := navigate(ctx, env, t, action.NavigatePageArgs{URL: args.URL, Timeout: args.Timeout})
	if err != nil && !errors.Is(err, tab.ErrHeldUp) && !errors.Is(err, page.ErrStillLoading) && !page.NeedsLogin(err) && !fault.Has(err, fault.Timeout) {
		_ = env.Tabs.Close(ctx, t) // it holds nothing, and would count against the limit
		return nil, err
	}
	env.Tabs.Select(t)
	return result, err
}

// Jar names the cookies that a tab has: an isolated context's, or a copy of an identity's. The zero value is the shared ones.
type Jar struct{ Context, Identity string }

// IsolatedJar stands in for the shared one. It starts empty, unless an identity is named.
func IsolatedJar(identity string) Jar { return Jar{Context: "(signed out)", Identity: identity} }

// open gives the step a blank tab. seed, which may be nil, fills its jar if that is new.
func (env *Env) open(ctx context.Context, jar Jar, seed cdp.Seed) (t *tab.Tab, err error) {
	jar = cmp.Or(jar, env.Jar)
	where, identities := cdp.Placement{Context: jar.Context, Seed: seed}, identity.Store(env.Guard.Client.Identities())
	if name, ok := strings.CutPrefix(jar.Context, reply.IdentityContext); ok && identities.Has(name) {
		return nil, fault.New(fault.InvalidArguments, "that isolatedContext is an identity's").Advise("Give its name as identity.")
	}
	if jar.Identity != "" {
		held, err := identities.Load(jar.Identity)
		if err != nil {
			return nil, err
		}
		where.Context, where.Seed = reply.IdentityContext+jar.Identity, held.Write
	}
	env.tab, err = env.Tabs.Open(ctx, env.Browser, Place(where, env.Guard.Limits, env.Headless))
	return env.tab, err
}

// Place completes a placement with a session's choice of window.
func Place(where cdp.Placement, limits config.Limits, headless bool) cdp.Placement {
	where.OwnWindow, where.Covered = limits.OwnWindow, !headless && runtime.GOOS == "linux"
	return where
}

// stayPause lets a page's refusal to be left take effect. A reload would wait on after it.
const stayPause = time.Second

var errStayed = fault.New(fault.NavigationFailed, `the page asked "Leave site? Changes that you made may not be saved", and was told to stay`).
	Advise(`To leave and lose them, give navigate_page "handleBeforeUnload":"accept".`)

func navigate(ctx context.Context, env *Env, t *tab.Tab, args action.NavigatePageArgs) (reply.Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var stayed atomic.Bool
	onDialog := func(d *cdp.Dialog) (tab.Answer, string) {
		switch {
		case d.Type != "beforeunload":
			return tab.Stop, ""
		case args.HandleBeforeUnload == "accept":
			return tab.Accept, ""
		}
		stayed.Store(true)
		time.AfterFunc(stayPause, func() { cancel(errStayed) })
		return tab.Dismiss, ""
	}
	var arrival page.Arrival
	t.Capture.Watch()
	err := t.Do(ctx, tab.Options{OnDialog: onDialog, Unchecked: true}, func(ctx context.Context) (err error) {
		t.NoteOpening(args.URL, headerHost(env.Guard.Limits))
		arrival, err = t.Navigate(ctx, page.Navigation{
			Kind: args.Type, URL: args.URL, IgnoreCache: args.IgnoreCache, InitScript: args.InitScript,
			Timeout: args.Timeout.Or(page.ArrivalTimeout), Allows: env.Guard.Allows,
		})
		return err
	})
	if err != nil || arrival.Status >= 400 { // the result says so, and the rest follows from it
		t.Capture.TellTroubles()
	}
	switch {
	case stayed.Load():
		return nil, errStayed
	case err != nil:
		if denied := env.Tabs.News.Denied(); denied != nil && strings.Contains(err.Error(), "ERR_BLOCKED_BY_CLIENT") { // by a redirect
			return nil, denied
		}
		return nil, err
	case arrival.Download && env.Leads: // the next step would read the page that was there before
		return nil, fault.New(fault.NavigationFailed, "that is a file to download, so there is no page to read").Advise("list_downloads gives its path.")
	case arrival.Download:
		return reply.Arrived{Download: true}, nil
	}
	if port, dir := env.Tabs.Servers.Stranger(t.State().URL, config.Canonical(env.Guard.Project())); dir != "" {
		env.Tabs.Note(reply.OtherCheckout(port, dir))
	}
	return reply.Arrived{Place: env.Tabs.News.TellPlace(ctx, t), Status: arrival.Status, PDF: t.Page.ShowsPDF(), Asked: args.URL, Unnamed: env.Leads}, nil
}

func listPages(ctx context.Context, env *Env, _ action.None) (reply.Result, error) {
	return env.Tabs.News.TellTabs(ctx, env.Browser), nil
}

func selectPage(ctx context.Context, env *Env, args action.SelectPageArgs) (reply.Result, error) {
	t, err := env.Tab()
	if err != nil {
		return nil, err
	}
	env.Tabs.Select(t)
	if args.BringToFront {
		if err := t.Ref.Raise(ctx); err != nil {
			return nil, err
		}
	}
	return reply.Selected(env.Tabs.News.TellPlace(ctx, t)), nil
}

func closePage(ctx context.Context, env *Env, _ action.None) (reply.Result, error) {
	t, err := env.Tab()
	if err != nil {
		return nil, err
	}
	if t.State().Lent {
		return reply.GaveBack(t.Handle), env.Tabs.Close(ctx, t)
	}
	return reply.Closed(t.Handle), env.Tabs.Close(ctx, t)
}

func handleDialog(ctx context.Context, env *Env, args action.HandleDialogArgs) (reply.Result, error) {
	t, err := env.Tab()
	if err != nil {
		return nil, err
	}
	over, ok := t.DialogOver()
	if !ok || env.page != "" && over.Target != t.Target {
		return nil, fault.New(fault.ActionFailed, "%v has no dialog open", t.Handle).Advise("list_pages marks the tabs that have one.")
	}
	if over.Target != t.Target {
		if t, err = env.Tabs.Pick(reply.Handle(over.Number).String(), true); err != nil {
			return nil, err
		}
	}
	env.account.notes = []string{"The " + over.Dialog.Type + " said “" + over.Dialog.Message + "”"}
	acted := reply.Acted{Verb: reply.Dismissed}
	if args.Action == "accept" {
		acted.Verb = reply.Accepted
	}
	answer := func(ctx context.Context) error {
		return t.Ref.Answer(ctx, acted.Verb == reply.Accepted, *cmp.Or(args.PromptText, &over.Dialog.DefaultText))
	}
	if env.Overtook { // the tab is the other call's
		return acted, answer(ctx)
	}
	onDialog := func(d *cdp.Dialog) (tab.Answer, string) {
		if d == over.Dialog {
			return tab.Ignore, ""
		}
		return tab.Stop, ""
	}
	err = t.Do(ctx, tab.Options{OnDialog: onDialog, Unchecked: true}, func(ctx context.Context) error {
		a := t.Begin(ctx, input.Plan{Wait: input.ForStillness}, false)
		defer a.End()
		_, err := env.finish(ctx, a, answer(ctx), &acted)
		return err
	})
	return acted, err
}
