package cdp

import (
	"context"
	"errors"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// undoTimeout gives up on a page that is too busy to have our changes undone. Most end with our session anyway.
const undoTimeout = time.Second

// ErrAsleep means that a tab which was to be lent does not respond.
var ErrAsleep = errors.New("the tab does not respond")

// An Undoer is a [Follower] that changes a page in ways that would outlast it.
type Undoer interface {
	// Undo returns the commands for one of a lent tab's processes, as that goes back. It is bound as SetUp is.
	Undo(Process) []Command
}

// Borrow gives the session a tab that is the person's, or fails with [ownership.ErrFull] or its rules' refusal. Whatever would
// close the tab gives it back.
func (r TabRef) Borrow(ctx context.Context) (err error) {
	k := r.tracker
	r.conn.locked(func() {
		var claim ownership.Tab
		if t := k.owned(Person, r.id); t == nil {
			err = ErrNoTab
		} else if claim, err = k.owners.Lend(r.owner, ownership.Target(r.id)); err == nil {
			k.watcher.watch(t, r.owner, claim)
			k.signal()
		}
	})
	if err != nil {
		return err
	}
	if err = r.wake(ctx); err == nil {
		err = r.checkFrames(ctx)
	}
	if err != nil {
		_ = r.Close(context.WithoutCancel(ctx)) // it may have closed
	}
	return err
}

// checkFrames has the session's rules judge the frames that a tab had loaded before it was lent.
func (r TabRef) checkFrames(ctx context.Context) error {
	var rules Rules
	var sessions []target.SessionID
	r.conn.locked(func() {
		if t := r.find(); t != nil {
			rules, sessions = r.tracker.interceptor.rulesOf(r.owner), r.tracker.sessionsOf(t)
		}
	})
	ctx, cancel := context.WithTimeoutCause(ctx, tabTimeout, ErrAsleep)
	defer cancel()
	for _, session := range sessions {
		tree, err := call(ctx, r.conn, session, page.GetFrameTree, protocol.Empty{})
		if err != nil && !errors.Is(err, ErrCommand) { // as a worker's is
			return err
		}
		for _, frame := range framesIn(tree.FrameTree) {
			if err := rules.check(frame.URL); err != nil && strings.HasPrefix(frame.URL, "http") {
				return err
			}
		}
	}
	return nil
}

func (r TabRef) wake(ctx context.Context) error {
	if r.awake(ctx) {
		return nil
	}
	// One that the browser has put to sleep wakes when it is shown.
	_, _ = call(ctx, r.conn, r.tracker.root, target.ActivateTarget, target.ActivateTargetParams{TargetID: r.id})
	for deadline := time.Now().Add(tabTimeout); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(closePause) {
		if r.awake(ctx) {
			return nil
		}
	}
	return ErrAsleep
}

func (r TabRef) awake(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, tabTimeout)
	defer cancel()
	_, err := onTab(ctx, r, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
	return err == nil
}

// NoteScript says that an agent's script is about to run in the tab.
func (r TabRef) NoteScript() { r.setScripted(true) }

// ForgetScript is for when the person has been told of that.
func (r TabRef) ForgetScript() { r.setScripted(false) }

func (r TabRef) setScripted(scripted bool) {
	r.conn.locked(func() {
		if t := r.find(); t != nil {
			t.scripted = scripted
		}
	})
}

// Reload ends whatever runs in a tab that has gone back to the person.
func (r TabRef) Reload(ctx context.Context) error {
	a, err := r.tracker.attach(ctx, r.id, fixedFollower{observe: func(Event) {}}, func() bool { return r.find() != nil })
	if err != nil {
		return err
	}
	defer a.Close()
	return Send(a.Top(), page.Reload, page.ReloadParams{}).Wait(ctx)
}

// giveBack undoes what our leaving would not, and then leaves. The tab's popups go with it, since they can reach into it.
func (z *closer) giveBack(t *tab) {
	k := z.tracker
	for _, popup := range k.tabs {
		if popup.owner == t.owner && popup.family == t.family && !popup.closing {
			popup.claim.Lent = true
			z.close(popup)
		}
	}
	waiting := 1
	undone := func(*message) {
		if waiting--; waiting == 0 {
			z.letGo(t)
		}
	}
	for _, session := range k.sessionsOf(t) {
		commands := k.sockets.undivertSockets(t, session)
		if undoer, ok := t.state().Follower.(Undoer); ok {
			commands = append(commands, undoer.Undo(t.attachment.process(session))...)
		}
		for _, command := range commands {
			waiting++
			k.conn.send(command.to(session), undone)
		}
	}
	undone(nil)
	k.conn.after(undoTimeout, func() { z.letGo(t) })
}

func (z *closer) letGo(t *tab) {
	k, id := z.tracker, t.info.TargetID
	if k.tabs[id] != t {
		return
	}
	k.relay(t, &message{Method: target.TargetDestroyed.Method, Params: raw(target.EventTargetDestroyed{TargetID: id})})
	clear(t.frames) // what they ask for is the person's from now on
	z.remove(t)
	k.tabs[id] = &tab{info: t.info, created: t.created, conditions: Unthrottled, scripted: t.scripted}
	for session, r := range k.conn.routes {
		if r.target == id {
			post(k.conn, r.parent, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session}, nil)
		}
	}
	k.afterAllSent(k.signal)
	k.watcher.onceHoldsAreKnown() // it may be tended
}
