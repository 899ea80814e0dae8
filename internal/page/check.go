package page

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// acting is an action that is under way, and what has been found of its effect.
type acting struct {
	began    time.Time
	before   state
	findings []effect.Finding
	// entries are read once more when the page has settled.
	entries []pendingEntry
}

// leaving reports whether the action has set off a navigation that has not ended.
func (a *acting) leaving(s *state) bool {
	return s.requested || s.loading && (!a.before.loading || s.loader != a.before.loader)
}

// left reports whether the action has set off a navigation.
func (a *acting) left(s *state) bool { return a.leaving(s) || s.loader != a.before.loader }

func (p *Page) report(kind effect.Kind, e Element, text string) {
	p.acting.findings = append(p.acting.findings, effect.Finding{Kind: kind, UID: e.UID, Text: text})
}

// whileStaying returns a context that ends at a navigation, during which a page's answers are held back.
func (p *Page) whileStaying(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, routine.Beside(ctx, func(ctx context.Context) {
		defer cancel()
		p.until(ctx, math.MaxInt64, p.acting.leaving)
	})
}

// readBack is on for an element that has had input. It fails if the element or its page has gone.
func readBack[R any](ctx context.Context, p *Page, e Element, name string, args ...any) (R, bool) {
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	result, err := on[R](ctx, p, e, name, args...)
	return result, err == nil
}

// unread says that an element could not be read back, unless a navigation says why.
func (p *Page) unread(e Element) error {
	if !read(p, p.acting.left) {
		p.report(effect.Unread, e, "")
	}
	return nil
}

// pause lets an element's page run for a while by its own clock, and reports whether it is still there.
func (p *Page) pause(ctx context.Context, e Element, d time.Duration) bool {
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	return p.run(ctx, e.doc.frame, "delay", d.Milliseconds()) == nil
}

// reactions is how many pauses a page gets to show that it has taken some input.
const reactions = 10

// readUntil is readBack, repeated for a moment until what it reads will do.
func readUntil[R any](ctx context.Context, p *Page, e Element, name string, good func(R) bool) (result R, ok bool) {
	for left := reactions; ; left-- {
		if result, ok = readBack[R](ctx, p, e, name); !ok || good(result) || left == 0 || !p.pause(ctx, e, RetryPause) {
			return result, ok
		}
	}
}

func (p *Page) noteAlerts() {
	for f := range p.worlds {
		p.post(f, "noteAlerts")
	}
}

// findAlerts looks in the main frame, and in those whose elements were used.
func (p *Page) findAlerts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	frames := []frame{p.mainFrame()}
	for ref := range p.handles {
		if f := p.documents[ref.Document].frame; f.id != "" && !slices.Contains(frames, f) {
			frames = append(frames, f)
		}
	}
	for _, f := range frames {
		said, _ := help[struct {
			Alerts  []string `json:"alerts"`
			Refusal string   `json:"refusal"`
		}](ctx, p, f, "newAlerts")
		if said.Refusal != "" {
			p.report(effect.FormRefused, Element{}, said.Refusal)
		}
		for _, alert := range said.Alerts {
			p.report(effect.Alert, Element{}, alert)
		}
	}
}

// watchCommit sees what the page makes of a field that an earlier action typed in, if this one leaves it.
func (p *Page) watchCommit() (confirm func(context.Context)) {
	f := p.typedIn
	w, known := p.worlds[f]
	if p.typedIn = (frame{}); !known {
		return func(context.Context) {}
	}
	type commit struct {
		Left    bool   `json:"left"`
		Changed string `json:"changed"`
	}
	committed := begin[commit](p, f, w.callParams("awaitCommit")) // asked first, since a navigation would hold it back
	return func(ctx context.Context) {
		if _, known := p.worlds[f]; known {
			p.post(f, "endCommit")
		}
		ctx, cancel := context.WithTimeout(ctx, frameTimeout)
		defer cancel()
		switch c, err := committed(ctx); {
		case c.Changed != "":
			p.report(effect.Committed, Element{}, c.Changed)
		case err == nil && !c.Left && p.typedIn == frame{}:
			p.typedIn = f
		}
	}
}
