package cdp

import (
	"context"
	_ "embed"
	"encoding/json"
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
	// Databases has each origin's IndexedDB.
	Databases map[string][]Database
}

// Empty reports whether it holds nothing.
func (s Storage) Empty() bool { return len(s.Cookies)+len(s.Local)+len(s.Databases) == 0 }

// Origins lists, in order, those that have local storage or IndexedDB.
func (s Storage) Origins() []string {
	origins := slices.AppendSeq(slices.Collect(maps.Keys(s.Local)), maps.Keys(s.Databases))
	slices.Sort(origins)
	return slices.Compact(origins)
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

//go:embed storage.js
var storageModule string

// originStorage is what storage.js reads and writes. It travels as a string, since a record need not be valid Unicode.
type originStorage struct {
	Local     map[string]string `json:"local,omitempty"`
	Databases []Database        `json:"databases,omitempty"`
	Omitted   []string          `json:"omitted,omitempty"`
}

// readStorage returns a context's cookies and what it holds at some origins, and names what it has left out.
func (b *Browser) readStorage(ctx context.Context, id ownership.Context, origins []string) (held Storage, omitted []string, err error) {
	jar, err := call(ctx, b.conn, b.root, getCookiesOf, cookiesOf{Context: id})
	if err != nil {
		return held, nil, err
	}
	held = Storage{Cookies: jar.Cookies, Local: map[string]map[string]string{}, Databases: map[string][]Database{}}
	err = b.atEach(ctx, id, origins, func(origin string, run runner) error {
		var data string
		var found originStorage
		err := run("readStorage()", &data)
		if errors.Is(err, errNoOrigin) { // it was an error's page, or is always redirected
			return nil
		}
		if err == nil {
			err = json.Unmarshal([]byte(data), &found)
		}
		if len(found.Local) > 0 {
			held.Local[origin] = found.Local
		}
		if len(found.Databases) > 0 {
			held.Databases[origin] = found.Databases
		}
		for _, what := range found.Omitted {
			omitted = append(omitted, what+" of "+origin)
		}
		return err
	})
	return held, omitted, err
}

// store fills a new context, and counts the cookies that it did not take.
func (b *Browser) store(ctx context.Context, id ownership.Context, seed Storage) (refused int, err error) {
	err = b.atEach(ctx, id, seed.Origins(), func(origin string, run runner) error {
		data, err := json.Marshal(originStorage{Local: seed.Local[origin], Databases: seed.Databases[origin]})
		if err != nil {
			return err
		}
		return run(fmt.Sprintf("writeStorage(%s)", raw(string(data))), nil)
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

// A runner calls a function of storage.js at an origin, and decodes its value, if it has one, into result. That must be no boolean.
type runner func(expression string, result any) error

// ErrStorage means that an origin's storage could not be read or written.
var ErrStorage = errors.New("storage failed")

var errNoOrigin = errors.New("the browser will not go there")

// atEach lets f run scripts at each origin, in a tab that is shown an empty page for every address. No site hears of it.
func (b *Browser) atEach(ctx context.Context, id ownership.Context, origins []string, f func(origin string, run runner) error) error {
	if origins == nil {
		return nil
	}
	p, end, err := b.openScratch(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	functions := strings.ReplaceAll(storageModule, "\nexport ", "\n")
	for _, origin := range origins {
		if _, err := Call(ctx, p, page.Navigate, page.NavigateParams{URL: origin + "/"}); err != nil {
			return err
		}
		err := f(origin, func(expression string, result any) error {
			script := fmt.Sprintf("(() => {\n%s\nreturn origin === new URL(%s).origin && %s})()", functions, raw(origin), expression)
			params := runtime.EvaluateParams{Expression: script, ReturnByValue: new(true), AwaitPromise: new(true)}
			r, err := Call(ctx, p, runtime.Evaluate, params)
			switch {
			case err != nil:
				return err
			case r.ExceptionDetails != nil:
				return errors.New("the browser refused it as malformed or too large")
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

// openScratch opens such a tab. The caller must call end.
func (b *Browser) openScratch(ctx context.Context, id ownership.Context) (p Process, end func(), err error) {
	k := b.tracker
	params := target.CreateTargetParams{URL: openingURL, Background: new(true), BrowserContextID: protocol.BrowserContextID(id)}
	t, err := await(context.WithoutCancel(ctx), b.conn, func(finish func(*tab, error)) {
		post(b.conn, b.root, target.CreateTarget, params, func(r target.CreateTargetResult, err error) {
			t := k.tabs[r.TargetID]
			if t != nil {
				t.scratch = true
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
		b.conn.locked(func() { k.closer.close(t) })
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
