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

// Lend gives one of the person's tabs to a session, or fails with [ownership.ErrFull] or its rules' refusal. Whatever would
// close the tab gives it back.
func (b *Browser) Lend(ctx context.Context, s ownership.Session, id ownership.Target) (err error) {
	k := b.tracker
	b.conn.locked(func() {
		var claim ownership.Tab
		if t := k.owned(Person, target.ID(id)); t == nil {
			err = ErrNoTab
		} else if claim, err = k.owners.Lend(s, id); err == nil {
			k.watcher.watch(t, s, claim)
			k.signal()
		}
	})
	if err != nil {
		return err
	}
	if err = b.wake(ctx, s, id); err == nil {
		err = b.checkFrames(ctx, s, id)
	}
	if err != nil {
		_ = b.CloseTab(context.WithoutCancel(ctx), s, id) // it may have closed
	}
	return err
}

// checkFrames has the session's rules judge the frames that a tab had loaded before it was lent.
func (b *Browser) checkFrames(ctx context.Context, s ownership.Session, id ownership.Target) error {
	var rules Rules
	var sessions []target.SessionID
	b.conn.locked(func() {
		if t := b.tracker.owned(s, target.ID(id)); t != nil {
			rules, sessions = b.tracker.interceptor.rulesOf(s), b.tracker.sessionsOf(t)
		}
	})
	ctx, cancel := context.WithTimeoutCause(ctx, tabTimeout, ErrAsleep)
	defer cancel()
	for _, session := range sessions {
		r, err := call(ctx, b.conn, session, page.GetFrameTree, protocol.Empty{})
		if err != nil && !errors.Is(err, ErrCommand) { // as a worker's is
			return err
		}
		for _, frame := range framesIn(r.FrameTree) {
			if err := rules.check(frame.URL); err != nil && strings.HasPrefix(frame.URL, "http") {
				return err
			}
		}
	}
	return nil
}

func (b *Browser) wake(ctx context.Context, s ownership.Session, id ownership.Target) error {
	if b.awake(ctx, s, id) {
		return nil
	}
	// One that the browser has put to sleep wakes when it is shown.
	_, _ = call(ctx, b.conn, b.root, target.ActivateTarget, target.ActivateTargetParams{TargetID: target.ID(id)})
	for deadline := time.Now().Add(tabTimeout); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(closePause) {
		if b.awake(ctx, s, id) {
			return nil
		}
	}
	return ErrAsleep
}

func (b *Browser) awake(ctx context.Context, s ownership.Session, id ownership.Target) bool {
	ctx, cancel := context.WithTimeout(ctx, tabTimeout)
	defer cancel()
	_, err := onTab(ctx, b, s, id, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
	return err == nil
}

// giveBack undoes what our leaving would not, and then leaves. The tab's popups go with it, since they can reach into it.
func (k *tracker) giveBack(t *tab) {
	for _, popup := range k.tabs {
		if popup.owner == t.owner && popup.family == t.family && !popup.closing {
			popup.claim.Lent = true
			k.closer.close(popup)
		}
	}
	waiting := 1
	undone := func(*message) {
		if waiting--; waiting == 0 {
			k.letGo(t)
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
	k.after(undoTimeout, func() { k.letGo(t) })
}

func (k *tracker) letGo(t *tab) {
	id := t.info.TargetID
	if k.tabs[id] != t {
		return
	}
	k.relay(t, &message{Method: target.TargetDestroyed.Method, Params: raw(target.EventTargetDestroyed{TargetID: id})})
	clear(t.frames) // what they ask for is the person's from now on
	k.closer.remove(t)
	k.tabs[id] = &tab{info: t.info, created: t.created, conditions: Unthrottled}
	for session, r := range k.conn.routes {
		if r.target == id {
			post(k.conn, r.parent, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session}, nil)
		}
	}
	k.afterAllSent(k.signal)
	k.watcher.onceHoldsAreKnown() // it may be tended
}
