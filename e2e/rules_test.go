package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
)

// runAs is run for one of OpenCode's agents.
func (o *opencode) runAs(agent string, moves ...move) *script {
	o.Helper()
	s := o.script(moves...)
	s.printed = o.cli("run", "--agent", agent, "--title", "A test", s.prompt)
	return s
}

func anAgentThatMayNotEditSavesNothing(w *world, release string) {
	saves := func(name string) []move {
		return []move{
			browses("navigate_page", args{"url": w.url + "/account"}),
			uses("browser_dispatch", args{"action": "take_snapshot", "args": args{"filePath": name}, "_denied": []string{}}),
		}
	}
	saved := func(s *script, name string, want bool) {
		w.Helper()
		w.equal(present(filepath.Join(w.project, name)), want)
		w.contains(s.results(), map[bool]string{true: "Saved", false: "PATH_DENIED"}[want])
		w.lacks(fmt.Sprintf("%s", s.request().Messages), `\"edits\"`)
	}

	o := w.opencode(release, args{"agent": args{"title": args{"disable": true}, "general": args{"permission": args{"edit": "deny"}}}})
	subagent := o.script(saves("general.txt")...)
	saved(o.run(append([]move{o.delegates(subagent)}, saves("build.txt")...)...), "build.txt", true)
	saved(subagent, "general.txt", false)
	saved(o.runAs("plan", saves("plan.txt")...), "plan.txt", false)
	saved(w.opencode(release, args{"permission": args{"edit": "deny"}}).run(saves("global.txt")...), "global.txt", false)
}

func aRuleForScriptsCoversEveryWayToRunOne(w *world, release string) {
	url, hits := w.signal()
	function := "() => { " + announce(url) + "; return true }"
	tries := []move{
		uses("browser_navigate_page", args{"url": w.url + "/account"}),
		uses("browser_navigate_page", args{"type": "reload", "initScript": announce(url), "_denied": []string{}}),
		uses("browser_wait_for", args{"function": function}),
	}
	refused := func(s *script) {
		w.Helper()
		w.equal(strings.Count(s.results(), "SCRIPT_DENIED"), 2)
		w.equal(hits.Load(), int64(0))
	}
	refused(w.opencode(release, args{"tools": args{"browser_eval*": false}}).run(tries...))

	asks := args{"permission": args{"browser_evaluate_script": "ask"}}
	o := w.opencode(release, args{"agent": args{"title": args{"disable": true}, "plan": asks}})
	refused(o.runAs("plan", tries...))

	// The person says yes to the tool itself, and another agent has no such rule.
	approved := o.script(tries[0], uses("browser_evaluate_script", args{"function": function}))
	o.cli("run", "--agent", "plan", "--auto", "--title", "A test", approved.prompt)
	w.equal(hits.Load(), int64(1))
	w.lacks(o.run(tries...).results(), "SCRIPT_DENIED")
	w.equal(hits.Load() >= 3, true)
}
