package cdp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxLosses bounds what is kept for a session that never asks.
const maxLosses = 32

var (
	pagesOnly       = target.Filter{{Type: "page"}}
	pagesAndWorkers = target.Filter{{Type: "page"}, {Type: "shared_worker"}, {Type: "service_worker"}}
)

// Tab is the state of an owned tab at one moment.
type Tab struct {
	ownership.Tab
	URL, Title string
	// Context is the name of the tab's isolated context, if it is in one.
	Context string
	// Loads counts the documents that the tab has shown while it was tracked.
	Loads int
	// Closing says that it has been told to close.
	Closing bool
	Crashed bool
	// Dialog is nil unless one is open.
	Dialog *Dialog
	// Dialogs counts those that it has opened.
	Dialogs int
	// Touched is when the page last got a key, a click or a turn of the wheel.
	Touched time.Time
	// Family is the Number of the tab that it descends from, or its own. Tabs of one family
	// may share a renderer, so that a dialog in one holds up the others.
	Family int
	// From is the tab that opened it, whoever owns that.
	From ownership.Target
	// Scripted says that an agent's script has run in it. That outlasts a loan, until [TabRef.ForgetScript].
	Scripted bool
	// Follower is nil without [Options.Follow].
	Follower Follower
}

// Dialog is an alert, confirm, prompt or beforeunload dialog.
type Dialog struct {
	Type, Message, DefaultText string
	// URL is that of the frame that opened it.
	URL string
}

// Losses are the tabs that a session no longer has, or never got.
type Losses struct {
	// Closed holds the last state of the most recently closed tabs.
	Closed []Tab
	// Refused counts popups that were closed because of the session's limit.
	Refused int
	// Denied holds the reasons that its [Rules] gave for the latest requests it refused.
	Denied []error
	// Unmocked is the script of the last shared worker that started while its [Rules] had mocks.
	Unmocked string
	// Contexts names its empty isolated contexts that were ended to make room.
	Contexts []string
	// Cookies counts those of a [Placement.Seed] that had expired, or that the browser refused.
	Cookies int
}

// tab is one page target, owned or not.
type tab struct {
	info    target.Info
	created time.Time
	closing bool
	// scratch says that it is open for a moment, for a task of our own.
	scratch bool
	// cutOff says that it is slow to close, and gets no more answers from the network.
	cutOff bool

	owner   ownership.Session // empty for a person's tab
	claim   ownership.Tab     // zero for a popup that was refused
	context string
	family  int
	session target.SessionID // the tracker's own
	// attaching says that the session has been asked for, or never will be.
	attaching bool
	// attachment is the follower's use of that session, if there is one.
	attachment *Attachment
	loads      int
	// restored is the address of its document, if that came back from the cache with no request for the rules to judge.
	restored   string
	crashed    bool
	scripted   bool
	dialog     *Dialog
	dialogs    int
	touched    time.Time
	frames     map[protocol.FrameID]bool
	conditions network.Conditions
	painters   int
	// headers is nil unless [Attachment.AddHeaders] has set it.
	headers func(origin string) map[string]string
}

// cover reports whether the tab shows the page of [Placement.Covered].
func (t *tab) cover() bool {
	return t.owner == "" && strings.HasPrefix(t.info.URL, coverURL[:strings.IndexByte(coverURL, ' ')])
}

func (t *tab) personal() bool { return t.owner == "" && !t.cover() && !t.closing && !t.scratch }

func (t *tab) state() Tab {
	url, title := t.info.URL, t.info.Title
	if t.fresh() {
		url, title = "about:blank", ""
	}
	var follower Follower
	if t.attachment != nil {
		follower = t.attachment.follower
	}
	return Tab{
		Tab: t.claim, URL: url, Title: title, Context: t.context, Family: t.family, Follower: follower, From: ownership.Target(t.info.OpenerID),
		Loads: t.loads, Closing: t.closing, Crashed: t.crashed, Dialog: t.dialog, Dialogs: t.dialogs, Touched: t.touched, Scripted: t.scripted,
	}
}

// tracker follows every tab. It keeps a session only with owned tabs and those that it tends,
// and reads no other. Its methods need conn.mu.
type tracker struct {
	conn       *conn
	root       target.SessionID
	owners     *ownership.Table
	tabs       map[target.ID]*tab
	workers    map[target.ID]target.Info // those that tabs share
	losses     map[ownership.Session]*Losses
	clients    map[*client]bool
	changed    chan struct{}
	follow     func(*tab) Follower
	guest      bool
	windowless bool

	shared  protocol.BrowserContextID         // the profile's own context
	opening map[protocol.BrowserContextID]int // tabs asked for and not yet created

	// Its parts. Each has its own state, and shares the lock.
	interceptor interceptor
	mocker      mocker
	sockets     socketGuard
	writes      writeGuard
	leavers     leavers
	popups      popups
	jar         jar
	tracing     tracing
	downloads   downloads
	contexts    contexts
	signIns     SignIns
	claims      claims
	closer      closer
	watcher     watcher
}

// part is what each of the tracker's parts starts with.
type part struct {
	conn    *conn
	tracker *tracker
}

func newTracker(c *conn, owners *ownership.Table) *tracker {
	k := &tracker{
		conn: c, owners: owners, tabs: map[target.ID]*tab{}, workers: map[target.ID]target.Info{}, losses: map[ownership.Session]*Losses{},
		clients: map[*client]bool{}, changed: make(chan struct{}), opening: map[protocol.BrowserContextID]int{},
	}
	p := part{c, k}
	k.interceptor.part, k.interceptor.rules = p, map[ownership.Session]*Rules{}
	k.mocker = mocker{part: p, delayed: map[pausedKey]*delayed{}, bulk: map[ownership.Session]chan struct{}{}}
	k.signIns = SignIns{part: p, visited: map[ownership.Context]map[string]bool{}}
	k.claims = claims{part: p, attended: map[ownership.Session]int{}}
	k.leavers = leavers{p, map[*tab]*leaver{}}
	k.popups = popups{part: p, held: map[target.SessionID]bool{}}
	k.sockets.part, k.jar.part, k.tracing.part, k.downloads.part, k.closer.part = p, p, p, p, p
	k.contexts.part, k.watcher.part, k.writes = p, p, newWriteGuard(p)
	k.popups.expiry = time.AfterFunc(gestureLife, k.popups.expirePopups) // last, since it reads the other parts
	return k
}

// start discovers the open tabs. It takes the lock itself.
func (k *tracker) start(ctx context.Context, root target.SessionID) error {
	k.conn.locked(func() { k.root = root })
	k.writes.start(ctx)
	k.conn.locked(func() {
		k.downloads.watchDownloads("")
		if len(k.interceptor.rules) > 0 {
			k.interceptor.interceptAll()
			k.popups.holdPopups(k.interceptor.anyEarly())
		}
		post(k.conn, root, target.GetBrowserContexts, protocol.Empty{}, func(r target.GetBrowserContextsResult, err error) {
			if k.shared = r.DefaultBrowserContextID; err == nil && k.guest {
				k.contexts.forgetContextsBut(r.BrowserContextIDs)
			}
		})
	})
	params := target.SetDiscoverTargetsParams{Discover: true, Filter: pagesAndWorkers}
	if _, err := call(ctx, k.conn, root, target.SetDiscoverTargets, params); err != nil {
		return err
	}
	k.conn.locked(func() {
		for _, s := range k.owners.Sessions() {
			for _, context := range k.owners.Holding(s).Contexts {
				k.downloads.watchDownloads(context)
			}
			for _, claim := range k.owners.Holding(s).Tabs {
				if k.tabs[target.ID(claim.Target)] == nil {
					k.claims.adoptOrphans(s, claim)
				}
			}
		}
		k.closer.closeAll(func(t *tab) bool { return t.owner == "" && t.fresh() })
		k.claims.adoptPopups()
		k.closer.uncover()
		k.claims.started = true
	})
	return nil
}

// owned returns one of the session's tabs, or for [Person] one that is nobody's.
func (k *tracker) owned(s ownership.Session, id target.ID) *tab {
	if t := k.tabs[id]; s == Person && t != nil && t.personal() {
		return t
	}
	if owner, _, ok := k.owners.Owner(ownership.Target(id)); !ok || owner != s {
		return nil
	}
	return k.tabs[id]
}

func (k *tracker) tabsOf(s ownership.Session) []Tab {
	var tabs []Tab
	for _, claim := range k.owners.Holding(s).Tabs {
		if t := k.tabs[target.ID(claim.Target)]; t != nil {
			tabs = append(tabs, t.state())
		}
	}
	return tabs
}

func (k *tracker) lossesOf(s ownership.Session) *Losses {
	if k.losses[s] == nil {
		k.losses[s] = new(Losses)
	}
	return k.losses[s]
}

// until waits for a condition, which it checks with the lock held. It takes the lock itself.
func (k *tracker) until(ctx context.Context, condition func() bool) error {
	for {
		var met bool
		var changed <-chan struct{}
		k.conn.locked(func() { met, changed = condition(), k.changed })
		if met {
			return nil
		}
		if _, err := waitOn(ctx, k.conn, changed); err != nil {
			return err
		}
	}
}

func (k *tracker) signal() {
	close(k.changed)
	k.changed = make(chan struct{})
}

func (k *tracker) onEvent(event *message) {
	if event.Method == fetch.RequestPaused.Method {
		k.interceptor.onRequestPaused(event)
	} else if strings.HasPrefix(event.Method, "Page.screencast") { // of paint, which nobody watches
		return
	} else if strings.HasPrefix(event.Method, "Browser.download") {
		k.downloads.onDownloadEvent(event)
	} else if event.Session == k.root {
		k.onTargetEvent(event)
	} else if t := k.tabOf(event.Session); t != nil {
		k.watcher.onPageEvent(t, event)
		if t.attachment != nil {
			t.attachment.deliver(event)
		}
	}
}

func (k *tracker) onTargetEvent(event *message) {
	if event.Method == target.AttachedToTarget.Method {
		var e target.EventAttachedToTarget
		if decode(event.Params, &e) == nil && e.WaitingForDebugger {
			k.popups.onHeld(e.SessionID, e.TargetInfo.TargetID)
		}
		return
	}
	var e struct {
		ID   target.ID   `json:"targetId"`
		Info target.Info `json:"targetInfo"`
	}
	if decode(event.Params, &e) != nil {
		return
	}
	e.ID = cmp.Or(e.ID, e.Info.TargetID)
	t := k.tabs[e.ID]
	switch {
	case strings.HasSuffix(e.Info.Type, "_worker"):
		k.workers[e.ID] = e.Info
		return
	case event.Method == target.TargetCreated.Method && t == nil && e.Info.Subtype == "":
		k.add(e.Info)
	case t == nil:
		if event.Method == target.TargetDestroyed.Method {
			delete(k.workers, e.ID)
		}
		return
	case event.Method == target.TargetInfoChanged.Method:
		t.info = e.Info
		k.relay(t, event)
		k.showToDrivers(t)
		k.signIns.noteVisit(t)
	case event.Method == target.TargetCrashed.Method:
		t.crashed, t.dialog = true, nil
		k.relay(t, event)
	case event.Method == target.TargetDestroyed.Method:
		k.relay(t, event)
		k.closer.remove(t)
		k.closer.uncover()
	default:
		return
	}
	k.signal()
}

// relay passes a discovery event to the clients that can see the tab.
func (k *tracker) relay(t *tab, event *message) {
	for c := range k.clients {
		if c.discovering && c.view.sees(t.info.TargetID) {
			c.write(&message{Method: event.Method, Params: event.Params})
		}
	}
}

func (k *tracker) add(info target.Info) {
	t := &tab{info: info, created: time.Now(), conditions: Unthrottled}
	k.tabs[info.TargetID] = t
	k.jar.returnCookies()
	if s, claim, ok := k.owners.Owner(ownership.Target(info.TargetID)); ok {
		k.watcher.watch(t, s, claim)
	} else if opener := k.tabs[info.OpenerID]; opener != nil {
		k.claims.links = slices.DeleteFunc(k.claims.links, func(l link) bool { return l.from == opener })
		k.claims.inherit(t, opener)
	} else {
		k.claims.matchLinks()
	}
	if k.watcher.tends(t) {
		k.watcher.onceHoldsAreKnown()
	}
}

func flat(id target.ID) target.AttachToTargetParams {
	return target.AttachToTargetParams{TargetID: id, Flatten: new(true)}
}
