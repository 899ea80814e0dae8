package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestOpenCodeConversationsShareALoginAndNotTabs(t *testing.T) {
	w := newWorld(t)
	o := w.opencode("1.19", nil)
	s := o.serve()
	first, second := s.conversation(), s.conversation()
	notes := w.page(`<title>Notes</title>`)

	signIn := s.say(first, browses("navigate_page", args{"url": w.url + "/login?user=ada"}), browses("new_page", args{"url": notes}))
	w.contains(signIn.results(), `t1 "Signed in as ada"`, `t2 "Notes"`)
	w.equal(strings.Join(browserTools(signIn), " "), "browser_dispatch browser_help")

	visit := s.say(second,
		browses("navigate_page", args{"url": w.url + "/account"}),
		uses("browser_dispatch", args{"action": "list_pages", "_session": first}),
		browses("close_page", args{"page": "t2"}),
	)
	w.contains(visit.results(), `t1 "Signed in as ada"`, "PAGE_NOT_FOUND")
	w.lacks(visit.results(), "Notes")
	w.lacks(fmt.Sprintf("%s", visit.request().Messages), second)

	another := o.script(browses("navigate_page", args{"url": w.url + "/account"}), browses("list_pages", nil))
	o.run(another)
	w.contains(another.results(), `t1 "Signed in as ada"`)
	w.lacks(another.results(), "t2")
	w.equal(w.count(isBrowser), 1)

	w.equal(len(w.sessionStatus(first).Pages), 2)
	s.api(http.MethodDelete, "/session/"+first, nil)
	w.eventually("the deleted conversation's tabs to close", func() bool { return w.sessionStatus(first).ID == "" })
	w.contains(s.say(second, browses("take_snapshot", nil)).results(), `heading "Signed in as ada"`)
	s.exit()
}

func browserTools(s *script) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(s.request().tools(), func(name string) bool { return !strings.HasPrefix(name, "browser_") })))
}

func TestOpenCodeWithDirectTools(t *testing.T) {
	w := newWorld(t)
	o := w.opencode("1.19", args{"plugin": []any{[]any{install, args{"compactTools": false}}}})
	s := o.script(uses("browser_navigate_page", args{"url": w.url + "/account"}), uses("browser_take_snapshot", args{}))
	o.run(s)
	w.contains(s.results(), `heading "Signed out"`)
	w.equal(slices.Contains(browserTools(s), "browser_dispatch"), false)
}
