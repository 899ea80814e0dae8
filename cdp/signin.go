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

// ErrNoSignIn means that [SignIns.Open] has not been called with the name.
var ErrNoSignIn = errors.New("no such sign-in")

// SignIn is an isolated context of the person's, as a later connection needs to know it.
type SignIn struct {
	Context ownership.Context `json:"context"`
	// Origins are where it has been, since no command lists those that have storage.
	Origins []string `json:"origins"`
}

// SignIns are the person's isolated contexts. Its exported methods are safe for concurrent use.
type SignIns struct {
	part
	visited map[ownership.Context]map[string]bool // the origins of each
}

// Open opens a tab for the person in one, which starts with seed if it is new. origins are those that seed has storage for.
func (x *SignIns) Open(ctx context.Context, name string, seed Seed, origins []string, url string) error {
	id, err := x.tracker.contexts.obtain(ctx, Person, name, seed)
	if err != nil {
		return err
	}
	x.conn.locked(func() { x.noteOrigins(id, origins...) })
	return x.tracker.openUnowned(ctx, id, url)
}

// All returns those that are open, by name.
func (x *SignIns) All() map[string]SignIn {
	x.conn.mu.Lock()
	defer x.conn.mu.Unlock()
	all := map[string]SignIn{}
	for name, id := range x.tracker.owners.Holding(Person).Contexts {
		all[name] = SignIn{id, slices.Sorted(maps.Keys(x.visited[id]))}
	}
	return all
}

// Resume goes on with one that an earlier connection opened, or fails with [ErrNoSignIn] if that has ended.
func (x *SignIns) Resume(ctx context.Context, name string, earlier SignIn) error {
	open, err := call(ctx, x.conn, x.tracker.root, target.GetBrowserContexts, protocol.Empty{})
	if err != nil {
		return err
	}
	if !slices.Contains(open.BrowserContextIDs, protocol.BrowserContextID(earlier.Context)) {
		return ErrNoSignIn
	}
	x.conn.mu.Lock()
	defer x.conn.mu.Unlock()
	k := x.tracker
	k.owners.DropContext(Person, name) // which an earlier connection of this program may have left
	if err := k.owners.ClaimContext(Person, name, earlier.Context); err != nil {
		return err
	}
	k.downloads.watchDownloads(earlier.Context)
	x.noteOrigins(earlier.Context, earlier.Origins...)
	for _, t := range k.tabs {
		x.noteVisit(t)
	}
	return nil
}

// noteOrigins adds those of some addresses to a sign-in's.
func (x *SignIns) noteOrigins(id ownership.Context, addresses ...string) {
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

func (x *SignIns) noteVisit(t *tab) {
	if id := ownership.Context(t.info.BrowserContextID); x.visited[id] != nil {
		x.noteOrigins(id, t.info.URL)
	}
}

// Survey returns a sign-in's context and every origin that may have storage there. It names what only its tabs hold.
func (x *SignIns) Survey(ctx context.Context, name string) (in Context, origins, omitted []string, err error) {
	id, ok := x.tracker.owners.Holding(Person).Contexts[name]
	if !ok {
		return in, nil, nil, ErrNoSignIn
	}
	var tabs []target.ID
	x.conn.locked(func() {
		for _, t := range x.tracker.tabs {
			if ownership.Context(t.info.BrowserContextID) == id && !t.closing && !t.scratch {
				tabs = append(tabs, t.info.TargetID)
			}
		}
	})
	for _, t := range tabs {
		addresses, sessionStorage, err := x.surveyTab(ctx, t)
		x.conn.locked(func() { x.noteOrigins(id, addresses...) })
		if errors.Is(err, context.DeadlineExceeded) {
			omitted = append(omitted, "anything that is only in a tab which did not respond")
		} else if sessionStorage != "" {
			omitted = append(omitted, "the session storage of "+sessionStorage)
		}
	}
	slices.Sort(omitted)
	return Context{id, x.part}, x.All()[name].Origins, slices.Compact(omitted), nil
}

// surveyTab returns the addresses in a tab's history, which has those that it showed while nobody was tracking, and
// of the frames that share its site's storage. It also gives its origin if that has session storage.
func (x *SignIns) surveyTab(ctx context.Context, id target.ID) (addresses []string, sessionStorage string, err error) {
	ctx, cancel := context.WithTimeout(ctx, tabTimeout) // a dialog may be open
	defer cancel()
	a, err := x.tracker.attach(ctx, id, fixedFollower{observe: func(Event) {}}, func() bool { return true })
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

// End forgets one. Its tabs stay open, and can no longer be saved.
func (x *SignIns) End(name string) {
	x.conn.locked(func() { x.tracker.contexts.dropContext(Person, name) })
}
