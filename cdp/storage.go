package cdp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Storage is what keeps an isolated context signed in.
type Storage struct {
	Cookies []Cookie
	// Local has each origin's local storage.
	Local map[string]map[string]string
}

// Cookie has the protocol's names.
type Cookie struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in Unix seconds, or -1.
	Expires      float64    `json:"expires"`
	HTTPOnly     bool       `json:"httpOnly"`
	Secure       bool       `json:"secure"`
	SameSite     string     `json:"sameSite,omitempty"`
	PartitionKey *Partition `json:"partitionKey,omitempty"`
}

// Partition is the site under which a cookie is kept.
type Partition struct {
	TopLevelSite         string `json:"topLevelSite"`
	HasCrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

type cookiesOf struct {
	Context ownership.Context `json:"browserContextId"`
	Cookies []Cookie          `json:"cookies,omitempty"`
}

var (
	getCookiesOf = protocol.Command[cookiesOf, cookiesOf]{Method: storage.GetCookies.Method}
	setCookiesOf = protocol.Command[cookiesOf, protocol.Empty]{Method: storage.SetCookies.Method}
)

// ErrNoSignIn means that [Browser.OpenSignIn] has not been called with the name.
var ErrNoSignIn = errors.New("no such sign-in")

// OpenSignIn opens a tab for the person in an isolated context of theirs, which starts with seed if it is new.
func (b *Browser) OpenSignIn(ctx context.Context, name string, seed Storage, url string) error {
	id, err := b.context(ctx, Person, name, &seed)
	if err != nil {
		return err
	}
	b.conn.locked(func() {
		if b.tracker.visited[id] == nil {
			b.tracker.visited[id] = map[string]bool{}
		}
		for origin := range seed.Local {
			b.tracker.visited[id][origin] = true
		}
	})
	return b.openUnowned(ctx, id, url)
}

// noteVisit remembers where a sign-in has been, since no command lists the origins that have local storage.
func (k *tracker) noteVisit(t *tab) {
	if visited := k.visited[ownership.Context(t.info.BrowserContextID)]; visited != nil && strings.HasPrefix(t.info.URL, "http") {
		scheme, host, _ := strings.Cut(origin(t.info.URL), "://")
		visited[scheme+"://"+host[strings.LastIndexByte(host, '@')+1:]] = true
	}
}

// SignIn returns what that context holds now.
func (b *Browser) SignIn(ctx context.Context, name string) (Storage, error) {
	id, ok := b.tracker.owners.Holding(Person).Contexts[name]
	if !ok {
		return Storage{}, ErrNoSignIn
	}
	var origins []string
	b.conn.locked(func() { origins = slices.Sorted(maps.Keys(b.tracker.visited[id])) })
	jar, err := call(ctx, b.conn, b.root, getCookiesOf, cookiesOf{Context: id})
	if err != nil {
		return Storage{}, err
	}
	held := Storage{Cookies: jar.Cookies, Local: map[string]map[string]string{}}
	return held, b.atEach(ctx, id, origins, func(origin string, run runner) error {
		var entries [][2]string
		err := run("Array.from(Array(localStorage.length).keys(), (i) => [localStorage.key(i), localStorage.getItem(localStorage.key(i))])", &entries)
		for _, entry := range entries {
			if held.Local[origin] == nil {
				held.Local[origin] = map[string]string{}
			}
			held.Local[origin][entry[0]] = entry[1]
		}
		if errors.Is(err, errNoOrigin) { // it was an error's page, or is always redirected
			return nil
		}
		return err
	})
}

// EndSignIn forgets that context. Its tabs stay open, and can no longer be saved.
func (b *Browser) EndSignIn(name string) {
	k := b.tracker
	b.conn.locked(func() {
		if _, ok := k.owners.Holding(Person).Contexts[name]; ok {
			k.dropContext(Person, name)
		}
	})
}

// store fills a new context, and counts the cookies that it did not take.
func (b *Browser) store(ctx context.Context, id ownership.Context, seed Storage) (refused int, err error) {
	err = b.atEach(ctx, id, slices.Sorted(maps.Keys(seed.Local)), func(origin string, run runner) error {
		var entries [][2]string
		for key, value := range seed.Local[origin] {
			entries = append(entries, [2]string{key, value})
		}
		return run(fmt.Sprintf("%s.forEach(([key, value]) => localStorage.setItem(key, value))", raw(entries)), nil)
	})
	if err != nil {
		return 0, err
	}
	for one := range slices.Chunk(seed.Cookies, 1) { // or one that is refused would cost the rest
		_, _ = call(ctx, b.conn, b.root, setCookiesOf, cookiesOf{id, one})
	}
	jar, err := call(ctx, b.conn, b.root, getCookiesOf, cookiesOf{Context: id})
	return max(0, len(seed.Cookies)-len(jar.Cookies)), err
}

// A runner evaluates an expression at an origin, and decodes its value, if it has one, into result. That must be no boolean.
type runner func(expression string, result any) error

// ErrStorage means that an origin's local storage could not be read or written.
var ErrStorage = errors.New("local storage failed")

var errNoOrigin = errors.New("the browser will not go there")

// atEach lets f run scripts at each origin, in a tab that is shown an empty page for every address. No site hears of it.
func (b *Browser) atEach(ctx context.Context, id ownership.Context, origins []string, f func(origin string, run runner) error) error {
	if origins == nil {
		return nil
	}
	p, end, err := b.errand(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	for _, origin := range origins {
		if _, err := Call(ctx, p, page.Navigate, page.NavigateParams{URL: origin + "/"}); err != nil {
			return err
		}
		err := f(origin, func(expression string, result any) error {
			r, err := Call(ctx, p, runtime.Evaluate, runtime.EvaluateParams{
				Expression: fmt.Sprintf("origin === new URL(%s).origin ? %s : false", raw(origin), expression), ReturnByValue: new(true),
			})
			switch {
			case err != nil:
				return err
			case r.ExceptionDetails != nil:
				return errors.New("the browser refused it, or there is too much of it")
			case r.Result.Type == runtime.RemoteObjectTypeBoolean:
				return errNoOrigin
			}
			return decode(r.Result.Value, result)
		})
		if err != nil {
			return fmt.Errorf("%w at %s: %w", ErrStorage, origin, err)
		}
	}
	return nil
}

// errand opens such a tab. The caller must call end.
func (b *Browser) errand(ctx context.Context, id ownership.Context) (p Process, end func(), err error) {
	k := b.tracker
	params := target.CreateTargetParams{URL: openingURL, Background: new(true), BrowserContextID: protocol.BrowserContextID(id)}
	t, err := await(context.WithoutCancel(ctx), b.conn, func(finish func(*tab, error)) {
		post(b.conn, b.root, target.CreateTarget, params, func(r target.CreateTargetResult, err error) {
			t := k.tabs[r.TargetID]
			if t != nil {
				t.errand = true
			} else if err == nil {
				err = ErrNoTab
			}
			finish(t, err)
		})
	})
	if err != nil {
		return p, nil, err
	}
	var tabID target.ID
	b.conn.locked(func() { tabID = t.info.TargetID })
	end = func() {
		b.conn.locked(func() { k.close(t) })
		_ = b.until(ctx, func() bool { return k.tabs[tabID] != t })
	}
	setUp := []Command{
		Bind(network.Enable, network.EnableParams{}), Bind(network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		Bind(fetch.Enable, fetch.EnableParams{}),
	}
	a, err := b.attach(ctx, tabID, fixedFollower{setUp, answerEmpty}, func() bool { return true })
	if err == nil {
		_, err = Call(ctx, a.Top(), runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}) // behind its set-up
	}
	if err != nil {
		end()
		return p, nil, err
	}
	return a.Top(), end, nil
}

func answerEmpty(e Event) {
	On(e, fetch.RequestPaused, func(request *fetch.EventRequestPaused) {
		Post(e.Process, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID: request.RequestID, ResponseCode: 200, Body: []byte("<link rel=icon href=data:,>"),
			ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}},
		})
	})
}
