package cdp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// ErrNoSignIn means that [Browser.OpenSignIn] has not been called with the name.
var ErrNoSignIn = errors.New("no such sign-in")

// SignIn is an isolated context of the person's, as a later connection needs to know it.
type SignIn struct {
	Context ownership.Context `json:"context"`
	// Origins are where it has been, since no command lists those that have storage.
	Origins []string `json:"origins"`
}

// OpenSignIn opens a tab for the person in an isolated context of theirs, which starts with seed if it is new.
func (b *Browser) OpenSignIn(ctx context.Context, name string, seed Storage, url string) error {
	id, err := b.context(ctx, Person, name, &seed)
	if err != nil {
		return err
	}
	b.conn.locked(func() { b.tracker.contexts.noteOrigins(id, seed.Origins()...) })
	return b.openUnowned(ctx, id, url)
}

// SignIns returns those that are open, by name.
func (b *Browser) SignIns() map[string]SignIn {
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	all := map[string]SignIn{}
	for name, id := range b.tracker.owners.Holding(Person).Contexts {
		all[name] = SignIn{id, slices.Sorted(maps.Keys(b.tracker.contexts.visited[id]))}
	}
	return all
}

// ResumeSignIn goes on with one that an earlier connection opened, or fails with [ErrNoSignIn] if that has ended.
func (b *Browser) ResumeSignIn(ctx context.Context, name string, earlier SignIn) error {
	open, err := call(ctx, b.conn, b.root, target.GetBrowserContexts, protocol.Empty{})
	if err != nil {
		return err
	}
	if !slices.Contains(open.BrowserContextIDs, protocol.BrowserContextID(earlier.Context)) {
		return ErrNoSignIn
	}
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	k := b.tracker
	k.owners.DropContext(Person, name) // which an earlier connection of this program may have left
	if err := k.owners.ClaimContext(Person, name, earlier.Context); err != nil {
		return err
	}
	k.downloads.watchDownloads(earlier.Context)
	k.contexts.noteOrigins(earlier.Context, earlier.Origins...)
	for _, t := range k.tabs {
		k.contexts.noteVisit(t)
	}
	return nil
}

// noteOrigins adds those of some addresses to a sign-in's.
func (x *contexts) noteOrigins(id ownership.Context, addresses ...string) {
	if x.visited[id] == nil {
		x.visited[id] = map[string]bool{}
	}
	for _, address := range addresses {
		if strings.HasPrefix(address, "http") {
			scheme, host, _ := strings.Cut(origin(address), "://")
			x.visited[id][scheme+"://"+host[strings.LastIndexByte(host, '@')+1:]] = true
		}
	}
}

func (x *contexts) noteVisit(t *tab) {
	if id := ownership.Context(t.info.BrowserContextID); x.visited[id] != nil {
		x.noteOrigins(id, t.info.URL)
	}
}

// ReadSignIn returns what that context holds now, and names what a [Storage] has no place for.
func (b *Browser) ReadSignIn(ctx context.Context, name string) (held Storage, omitted []string, err error) {
	id, ok := b.tracker.owners.Holding(Person).Contexts[name]
	if !ok {
		return Storage{}, nil, ErrNoSignIn
	}
	var tabs []target.ID
	b.conn.locked(func() {
		for _, t := range b.tracker.tabs {
			if ownership.Context(t.info.BrowserContextID) == id && !t.closing && !t.scratch {
				tabs = append(tabs, t.info.TargetID)
			}
		}
	})
	for _, t := range tabs {
		addresses, sessionStorage, err := b.surveyTab(ctx, t)
		b.conn.locked(func() { b.tracker.contexts.noteOrigins(id, addresses...) })
		if errors.Is(err, context.DeadlineExceeded) {
			omitted = append(omitted, "anything that is only in a tab which did not respond")
		} else if sessionStorage != "" {
			omitted = append(omitted, "the session storage of "+sessionStorage)
		}
	}
	held, more, err := b.readStorage(ctx, id, b.SignIns()[name].Origins)
	slices.Sort(omitted)
	return held, append(slices.Compact(omitted), more...), err
}

// surveyTab returns the addresses in a tab's history, which has those that it showed while nobody was tracking, and
// of the frames that share its site's storage. It also gives its origin if that has session storage.
func (b *Browser) surveyTab(ctx context.Context, id target.ID) (addresses []string, sessionStorage string, err error) {
	ctx, cancel := context.WithTimeout(ctx, tabTimeout) // a dialog may be open
	defer cancel()
	a, err := b.attach(ctx, id, fixedFollower{observe: func(Event) {}}, func() bool { return true })
	if err != nil {
		return nil, "", err
	}
	defer a.Close()
	history, err := Call(ctx, a.Top(), page.GetNavigationHistory, protocol.Empty{})
	for errors.Is(err, ErrCommand) && ctx.Err() == nil { // it is refused between two documents
		time.Sleep(closePause)
		history, err = Call(ctx, a.Top(), page.GetNavigationHistory, protocol.Empty{})
	}
	for _, entry := range history.Entries {
		addresses = append(addresses, entry.URL)
	}
	tree, _ := Call(ctx, a.Top(), page.GetFrameTree, protocol.Empty{})
	for _, frame := range framesIn(tree.FrameTree) {
		addresses = append(addresses, frame.URL)
	}
	r, err := Call(ctx, a.Top(), runtime.Evaluate, runtime.EvaluateParams{Expression: `sessionStorage.length ? location.origin : ""`})
	if err == nil && r.ExceptionDetails == nil {
		_ = decode(r.Result.Value, &sessionStorage)
	}
	return addresses, sessionStorage, context.Cause(ctx)
}

// EndSignIn forgets that context. Its tabs stay open, and can no longer be saved.
func (b *Browser) EndSignIn(name string) {
	b.conn.locked(func() { b.tracker.contexts.dropContext(Person, name) })
}
