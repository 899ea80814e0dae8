// Package input gives a page what a person would: the mouse and the keys. It checks an action by its effect, since
// Chromium accepts input that no page takes.
//
// An action has three steps. [Actor.Begin] starts watching, with one call into the page. The trusted events follow.
// [Actor.Finish] waits until the page is still, and learns with one more call what came of them.
package input

import (
	"cmp"
	"context"
	"time"

	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// Wait is how long an action waits for what it sets off.
type Wait int

// Each waits for the one before too.
const (
	ForNavigation Wait = iota
	ForRequests
	// ForStillness waits for the page to stop changing.
	ForStillness
)

// effectPatience is how long a page gets to show any effect at all.
const effectPatience = 300 * time.Millisecond

// Plan says what an action is going to do.
type Plan struct {
	Wait Wait
	// Subject is the element that it is about, if there is one, and Clicks says that this is to be clicked.
	Subject *page.Element
	Clicks  bool
	// Heard, if set, has the main document prepared at the finish for reading what has changed since.
	Heard *page.Heard
}

// Outcome is what came of an action.
type Outcome struct {
	page.Effects
	Findings []effect.Finding
	// Idle says that nothing came of it, unless the page's tree has changed.
	Idle bool
	// Reading is what the plan asked for, if the document has stayed.
	Reading *page.Reading
}

// Actor runs one tab's actions, one at a time.
type Actor struct {
	Page *page.Page
	// Since is what has happened since the action began.
	Since page.Aftermath
	// Findings are those of the action's checks so far.
	Findings []effect.Finding
	// Confirm, if the action sets it, is a last check for when the page has settled.
	Confirm func(context.Context) error
	// TypedIn is the frame of a field that was typed in, and may not have been left yet.
	TypedIn page.Frame

	plan Plan
	// aimed is where Begin found that the subject can be clicked, and guarded is the frame that guards that press.
	aimed   *spot
	guarded page.Frame
	// committed tells what the page made of the field in committing, which the action may have left.
	committed  cdp.Pending[commit]
	committing page.Frame
	inputEnded time.Time
	// intercepting has the processes in which file choosers are held back.
	intercepting map[cdp.Process]bool
}

// NewActor returns that of a page.
func NewActor(p *page.Page) *Actor {
	return &Actor{Page: p, Since: p.Mark(), intercepting: map[cdp.Process]bool{}}
}

type begun struct {
	Identity *page.Identity `json:"identity"`
	Spot     *spot          `json:"spot"`
}

// Begin starts an action, which End must end. It returns what the page says of the subject, or nil.
// It waits for the page only if there is a subject, since a dialog may be holding that up.
func (a *Actor) Begin(ctx context.Context, plan Plan) *page.Identity {
	*a = Actor{Page: a.Page, Since: a.Page.Mark(), TypedIn: a.TypedIn, plan: plan, intercepting: a.intercepting}
	pause := page.TimerPause.Milliseconds()
	for f := range a.Page.KnownFrames() {
		if f == a.TypedIn { // asked first, since a navigation would hold it back
			a.committed, a.committing = awaitCommit(f).Start(ctx), f
		}
		if plan.Wait != ForNavigation && (plan.Subject == nil || f != plan.Subject.Doc.Frame) {
			begin(f, pause, nil, false).Post()
		}
	}
	a.TypedIn = page.Frame{}
	if plan.Subject == nil {
		return nil
	}
	f := plan.Subject.Doc.Frame
	started := begin(f, pause, plan.Subject, plan.Clicks).Start(ctx)
	if plan.Clicks {
		a.guarded = f
		_ = a.holdBackChoosers(ctx, f.Process) // the click meets any failure again
	}
	b, _ := started(ctx) // if the subject has gone, the action says so
	a.aimed = b.Spot
	return b.Identity
}

// Finish waits for what the action has set off, and checks its effect. failure is the action's own, and comes back
// unless it is nil. The outcome is given with an error too.
func (a *Actor) Finish(ctx context.Context, failure error) (Outcome, error) {
	if a.inputEnded.IsZero() {
		a.inputEnded = time.Now()
	}
	var said finished
	if failure == nil {
		said = a.settle(ctx)
	} else if a.plan.Wait != ForNavigation {
		staying, stop := a.Since.WhileStaying(ctx)
		said = a.finishFrames(staying, 0, nil)
		stop()
	}
	a.confirmCommit(ctx)
	if failure == nil && a.Confirm != nil {
		failure = a.Confirm(ctx)
	}
	if said.Refusal != "" {
		a.Report(effect.FormRefused, page.Element{}, said.Refusal)
	}
	for _, alert := range said.Alerts {
		a.Report(effect.Alert, page.Element{}, alert)
	}
	o := Outcome{Effects: a.Since.Effects(), Findings: a.Findings, Reading: said.Reading}
	o.Idle = o.Effects == page.Effects{} && o.Findings == nil && !said.Moved
	o.Pending = o.Pending && a.plan.Wait != ForNavigation
	return o, cmp.Or(failure, context.Cause(ctx))
}

// Linger waits for a late effect of an action that has had none, which Finish then tells. It reports whether the
// page has had all its time.
func (a *Actor) Linger(ctx context.Context) (over bool) {
	deadline := a.inputEnded.Add(effectPatience)
	ctx, stop := a.Since.WhileIdle(ctx)
	defer stop()
	_ = awaitStir(a.Page.Main(), time.Until(deadline).Milliseconds()+1).Do(ctx)
	return time.Now().After(deadline)
}

// End undoes what the action has put in the page's way.
func (a *Actor) End() {
	if a.guarded != (page.Frame{}) {
		endGuard(a.guarded).Post()
	}
	if a.committed != nil {
		endCommit(a.committing).Post()
	}
	for process := range a.intercepting {
		cdp.Post(process, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{})
	}
	clear(a.intercepting)
}

// holdBackChoosers lasts until End. It is waited for, since input goes by another channel.
func (a *Actor) holdBackChoosers(ctx context.Context, process cdp.Process) error {
	if a.intercepting[process] {
		return nil
	}
	a.intercepting[process] = true
	return cdp.Send(process, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{Enabled: true}).Wait(ctx)
}

// AwaitFirstPaint is for a browser that lacks our flags, where a page drops each key and press until then.
func AwaitFirstPaint(ctx context.Context, p *page.Page) { _ = firstPaint(p.Main()).Do(ctx) }
