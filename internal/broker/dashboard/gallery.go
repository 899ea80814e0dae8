package dashboard

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// A card's picture is renewed this soon if its tab has been used, and otherwise this late.
	soonest, latest = time.Second, 10 * time.Second
	// After each picture the gallery rests so many times as long as that took, so that a busy browser is asked less.
	restFactor = 10
	// pictureTimeout keeps a frozen tab from holding up the others.
	pictureTimeout = 2 * time.Second
)

// subject is a tab that the page lists.
type subject struct {
	owner  ownership.Session
	target ownership.Target
	// news changes with whatever is likely to change its picture.
	news string
}

// picture is the last that was taken of a tab.
type picture struct {
	taken time.Time
	news  string
	hash  uint64
}

var seed = maphash.MakeSeed()

// retake sends a picture, and reports whether it did: it does not if that is the same as the last.
func (p *picture) retake(ctx context.Context, v *viewer, of subject, take func(context.Context) ([]byte, error)) (sent bool) {
	limited, cancel := context.WithTimeout(ctx, pictureTimeout)
	defer cancel()
	data, err := take(limited)
	if p.taken, p.news = time.Now(), of.news; err != nil || maphash.Bytes(seed, data) == p.hash {
		return false
	}
	p.hash = maphash.Bytes(seed, data)
	v.send(ctx, "picture", map[string]any{"target": of.target, "jpeg": data})
	return true
}

// gallery makes the cards' pictures, one at a time.
type gallery struct {
	wanted chan []subject
}

// want replaces the list of tabs to picture. Only one goroutine may call it.
func (g *gallery) want(tabs []subject) {
	select {
	case <-g.wanted:
	default:
	}
	g.wanted <- tabs
}

func (g *gallery) run(ctx context.Context, v *viewer) {
	var tabs []subject
	var rested time.Time
	pictures := map[ownership.Target]*picture{}
	for ctx.Err() == nil {
		var due <-chan time.Time
		next, when := mostStale(tabs, pictures)
		if when.Before(rested) && !when.IsZero() { // a card that has no picture does not wait
			when = rested
		}
		if len(tabs) > 0 {
			due = time.After(time.Until(when))
		}
		select {
		case tabs = <-g.wanted:
			earlier := pictures
			pictures = map[ownership.Target]*picture{}
			for _, t := range tabs {
				if pictures[t.target] = earlier[t.target]; pictures[t.target] == nil {
					pictures[t.target] = new(picture)
				}
			}
		case <-due:
			b, started := v.backend.Browser(), time.Now()
			if b == nil {
				tabs = nil
				continue
			}
			tab := b.Owner(next.owner).Tab(next.target)
			pictures[next.target].retake(ctx, v, next, func(ctx context.Context) ([]byte, error) { return tab.Picture(ctx, 40) })
			rested = time.Now().Add(min(restFactor*time.Since(started), latest/2))
		case <-ctx.Done():
		}
	}
}

// mostStale returns the tab whose picture is due first, and when: the zero time if it has none.
func mostStale(tabs []subject, pictures map[ownership.Target]*picture) (next subject, when time.Time) {
	for i, t := range tabs {
		p := pictures[t.target]
		due := p.taken.Add(latest)
		if p.taken.IsZero() {
			return t, time.Time{}
		} else if p.news != t.news {
			due = p.taken.Add(soonest)
		}
		if i == 0 || due.Before(when) {
			next, when = t, due
		}
	}
	return next, when
}
