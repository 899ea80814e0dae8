// Package storage copies what keeps an isolated context signed in, out of the browser and into it.
//
// It works in a scratch tab that is shown an empty page for every address, so no site ever hears of it.
package storage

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

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// State is what keeps an isolated context signed in.
type State struct {
	Cookies []Cookie
	// Local has each origin's local storage.
	Local map[string]map[string]string
	// Databases has each origin's IndexedDB.
	Databases map[string][]Database
}

// Empty reports whether it holds nothing.
func (s State) Empty() bool { return len(s.Cookies)+len(s.Local)+len(s.Databases) == 0 }

// Origins lists, in order, those that have local storage or IndexedDB.
func (s State) Origins() []string {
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
	Context ownership.Context `json:"browserContextId,omitempty"`
	Cookies []Cookie          `json:"cookies,omitempty"`
}

var (
	getCookies = protocol.Command[cookiesOf, cookiesOf]{Method: storage.GetCookies.Method}
	setCookies = protocol.Command[cookiesOf, protocol.Empty]{Method: storage.SetCookies.Method}
)

//go:embed storage.js
var storageModule string

// originStorage is what storage.js reads and writes. It travels as a string, since a record need not be valid Unicode.
type originStorage struct {
	Local     map[string]string `json:"local,omitempty"`
	Databases []Database        `json:"databases,omitempty"`
	Omitted   []string          `json:"omitted,omitempty"`
}

// Read returns a context's cookies and what it holds at some origins, and names what it has left out.
func Read(ctx context.Context, c cdp.Context, origins []string) (held State, omitted []string, err error) {
	jar, err := cdp.Call(ctx, c.Browser(), getCookies, cookiesOf{Context: c.ID})
	if err != nil {
		return held, nil, err
	}
	held = State{Cookies: jar.Cookies, Local: map[string]map[string]string{}, Databases: map[string][]Database{}}
	err = atEach(ctx, c, origins, func(origin string, run runner) error {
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

// Write is a [cdp.Seed].
func (s State) Write(ctx context.Context, c cdp.Context) (refused int, err error) {
	err = atEach(ctx, c, s.Origins(), func(origin string, run runner) error {
		data, err := json.Marshal(originStorage{Local: s.Local[origin], Databases: s.Databases[origin]})
		if err != nil {
			return err
		}
		return run(fmt.Sprintf("writeStorage(%s)", text.Marshal(string(data))), nil)
	})
	if err != nil {
		return 0, err
	}
	for one := range slices.Chunk(s.Cookies, 1) { // or one that is refused would cost the rest
		_, _ = cdp.Call(ctx, c.Browser(), setCookies, cookiesOf{c.ID, one})
	}
	jar, err := cdp.Call(ctx, c.Browser(), getCookies, cookiesOf{Context: c.ID})
	return max(0, len(s.Cookies)-len(jar.Cookies)), err
}

// A runner calls a function of storage.js at an origin, and decodes its value, if it has one, into result. That must be no boolean.
type runner func(expression string, result any) error

// ErrFailed means that an origin's storage could not be read or written.
var ErrFailed = errors.New("storage failed")

var errNoOrigin = errors.New("the browser will not go there")

// atEach lets f run scripts at each origin.
func atEach(ctx context.Context, c cdp.Context, origins []string, f func(origin string, run runner) error) error {
	if origins == nil {
		return nil
	}
	p, end, err := c.OpenScratch(ctx, []cdp.Command{
		cdp.Bind(network.Enable, network.EnableParams{}),
		cdp.Bind(network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		cdp.Bind(fetch.Enable, fetch.EnableParams{}),
	}, answerEmpty)
	if err != nil {
		return err
	}
	defer end()
	functions := strings.ReplaceAll(storageModule, "\nexport ", "\n")
	for _, origin := range origins {
		if _, err := cdp.Call(ctx, p, page.Navigate, page.NavigateParams{URL: origin + "/"}); err != nil {
			return err
		}
		err := f(origin, func(expression string, result any) error {
			const template = "(() => {\n%s\nreturn origin === new URL(%s).origin && %s})()"
			script := fmt.Sprintf(template, functions, text.Marshal(origin), expression)
			params := runtime.EvaluateParams{Expression: script, ReturnByValue: new(true), AwaitPromise: new(true)}
			r, err := cdp.Call(ctx, p, runtime.Evaluate, params)
			switch {
			case err != nil:
				return err
			case r.ExceptionDetails != nil:
				return errors.New("the browser refused it as malformed or too large")
			case r.Result.Type == runtime.RemoteObjectTypeBoolean:
				return errNoOrigin
			case len(r.Result.Value) == 0:
				return nil
			}
			return json.Unmarshal(r.Result.Value, result)
		})
		if err != nil {
			return fmt.Errorf("%w at %s: %w", ErrFailed, origin, err)
		}
	}
	return nil
}

func answerEmpty(e cdp.Event) {
	cdp.On(e, fetch.RequestPaused, func(request *fetch.EventRequestPaused) {
		cdp.Post(e.Process, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID: request.RequestID, ResponseCode: 200, Body: []byte("<link rel=icon href=data:,>"),
			ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}},
		})
	})
}
