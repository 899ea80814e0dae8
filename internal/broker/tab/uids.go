package tab

import (
	"maps"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxUIDs is when a page that never navigates forgets the elements it has dropped.
const maxUIDs = 200_000

// uids names the elements of a tab's present document. The zero value has none.
type uids struct {
	numbers  map[snapshot.Ref]int
	elements map[int]named
}

// named is an element as the model last saw it.
type named struct {
	ref snapshot.Ref
	era int
	Known
}

// name returns a node's uid, which is new if it has none in this era.
func (u *uids) name(n *snapshot.Node, era int, issue func() int) string {
	if u.numbers == nil {
		u.numbers, u.elements = map[snapshot.Ref]int{}, map[int]named{}
	}
	number := u.numbers[n.Ref]
	if number == 0 || u.elements[number].era != era {
		number = issue()
		u.numbers[n.Ref] = number
	}
	u.elements[number] = named{n.Ref, era, Known{Role: n.Role, Name: n.Name}}
	return "e" + strconv.Itoa(number)
}

func (u *uids) find(uid string) (named, bool) {
	number, _ := strconv.Atoi(strings.TrimPrefix(uid, "e"))
	element, ok := u.elements[number]
	return element, ok
}

// prune forgets what is not in a whole tree, if there is too much.
func (u *uids) prune(tree *snapshot.Node) {
	if len(u.numbers) <= maxUIDs {
		return
	}
	present := map[snapshot.Ref]bool{}
	for n := range tree.All() {
		present[n.Ref] = true
	}
	maps.DeleteFunc(u.numbers, func(ref snapshot.Ref, _ int) bool { return !present[ref] })
	maps.DeleteFunc(u.elements, func(_ int, e named) bool { return !present[e.ref] })
}

// Issued reports whether the session can have been given a uid, now or for an earlier page.
func (t *Tree) Issued(uid string) bool {
	number, err := strconv.Atoi(strings.TrimPrefix(uid, "e"))
	return err == nil && number > 0 && int64(number) <= t.tab.set.issued.Load()
}

// Adopt gives a uid to a node that a helper has found, and returns it as an element.
func (t *Tree) Adopt(d page.Document, node int) (Element, error) {
	if d == t.Page.Document() {
		t.sawDocument(d.Number)
	}
	ref := d.Element(node, "").Ref
	known := t.uids.elements[t.uids.numbers[ref]]
	return t.Element(t.Style().UID(snapshot.New(ref, known.Role, known.Name)))
}

// Style writes the tab's nodes, and gives them their uids as it does.
func (t *Tree) Style() snapshot.Style {
	return snapshot.Style{UID: func(n *snapshot.Node) string { return t.uids.name(n, max(1, t.Page.Eras[n.Ref]), t.tab.set.Issue) }}
}
