package tab

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Locator names elements: one by its uid, or else those that fit all that it says.
type Locator struct {
	UID string
	snapshot.Target
	// Selector is CSS.
	Selector string
	Within   *Locator
	// Nth picks one of several.
	Nth *int
	// Frugal finds nothing, sooner than read all of a large page.
	Frugal bool
}

func (l Locator) String() string {
	words := []string{l.UID, text.Line(l.Role, 40)}
	if l.Name != "" {
		words = append(words, text.Quote(l.Name, maxName))
	}
	if words = append(words, text.Line(l.Selector, maxName)); l.Within != nil {
		words = append(words, "in", l.Within.String())
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// wholeView stands for one that a search did not need.
var wholeView = View{View: read.View{Whole: true}}

// Found is what one search has found. It has no tree if a selector or a uid was all that it took.
type Found struct {
	View
	snapshot.Matches
	// Of is the locator, or the one around it for which nothing was found.
	Of     Locator
	scoped bool
}

// Search looks once for what a locator names, and leaves its Nth to the caller. thorough
// reads the whole tree if nothing is found.
func (t *Tree) Search(ctx context.Context, l Locator, thorough bool) (Found, error) {
	return t.search(ctx, l, thorough, l.Match)
}

func (t *Tree) search(ctx context.Context, l Locator, thorough bool, match func(*snapshot.Node, bool) snapshot.Matches) (found Found, err error) {
	started := time.Now()
	defer func() { found.took = time.Since(started) }()
	if l.UID != "" {
		e, err := t.Element(l.UID)
		return Found{View: wholeView, Of: l, Matches: snapshot.Matches{Nodes: []*snapshot.Node{snapshot.New(e.Ref, e.Known.Role, e.Known.Name)}}}, err
	}
	var scopes []page.Element
	if outer := l.Within; outer != nil {
		found, err = t.search(ctx, *outer, thorough, outer.MatchContainer)
		if found.Nodes = outer.Pick(found.Nodes); err != nil || found.Nodes == nil {
			return found, err
		}
		if scopes = t.Page.Elements(found.Nodes); outer.UID != "" {
			scopes[0].UID = outer.UID
			if err := scopes[0].CheckPresent(ctx); err != nil {
				return found, err
			}
		}
	}
	found = Found{View: wholeView, Of: l}
	if l.Selector != "" {
		t.sawDocument(t.Page.Document().Number)
		if found.Matches, err = read.Select(ctx, t.Page, l.Selector, scopes); err != nil || found.Nodes == nil || l.Target == (snapshot.Target{}) {
			return found, err
		}
		scopes = t.Page.Elements(found.Nodes)
	}
	found.scoped = scopes != nil
	if found.View, found.Matches, err = t.match(ctx, l, scopes, thorough, match); l.Selector != "" {
		found.Nodes = slices.DeleteFunc(found.Nodes, func(n *snapshot.Node) bool {
			return n.Role != snapshot.Text && !n.Within // what is only inside an element that matches
		})
		found.Nodes = append([]*snapshot.Node(nil), found.Nodes...)
	}
	return found, err
}

// Pick returns the Nth of some nodes, or all if that is not set.
func (l Locator) Pick(nodes []*snapshot.Node) []*snapshot.Node {
	switch {
	case l.Nth == nil:
		return nodes
	case *l.Nth < len(nodes):
		return nodes[*l.Nth:][:1]
	}
	return nil
}

func (t *Tree) match(
	ctx context.Context, l Locator, scopes []page.Element, thorough bool, match func(*snapshot.Node, bool) snapshot.Matches,
) (v View, m snapshot.Matches, err error) {
	target := l.Target
	q := read.Query{Role: target.ChromiumRole(), Within: scopes, Frugal: l.Frugal}
	if strings.TrimSpace(target.Name) != "" {
		q.Texts = []string{target.Name}
	}
	if q.Texts == nil && q.Role == "" && scopes == nil { // anything fits
		v, err = t.Look(ctx)
	} else {
		v, err = t.Query(ctx, q)
	}
	if err != nil || v.TooMuch {
		return v, m, err
	}
	// Only the whole tree can show that no name fits better, or which are the nearest.
	m = match(v.Tree, scopes != nil)
	if doubtful := thorough && m.Nodes == nil || scopes == nil && target.FitsOnlyInPart(m.Nodes); v.Whole || !doubtful || l.Frugal {
		return v, m, nil
	}
	if v, err = t.Look(ctx, scopes...); err != nil {
		return v, m, err
	}
	return v, match(v.Tree, scopes != nil), nil
}
