//go:build slow

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// allowed installs the browser in a client, which may then use it without asking.
func (w *world) allowed(name string) *otherClient {
	c := w.otherClient(name)
	if name == "codex" {
		w.contains(w.cli("install", name, "--no-approvals"), "Added", "will not ask")
		return c
	}
	w.contains(w.cli("install", name), "Added")
	c.flags = []string{"--allowedTools", "mcp__browser"}
	return c
}

func TestSlowOtherClientsShareTheBrowserAndItsRules(t *testing.T) {
	for name := range vendors {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "BLOCKED_HOSTS=localhost")
			url, hits := w.signal()
			w.env["XDG_CONFIG_HOME"] = w.mkdir("settings")
			w.write(w.config().File, `{"maxPages": 1}`)
			c := w.allowed(name)
			w.contains(w.cli("install", name), "already")
			w.agent().open(w.url + "/login?user=ada")

			s := c.run(
				browses("navigate_page", args{"url": w.url + "/account"}), browses("take_screenshot", nil),
				browses("navigate_page", args{"url": crossSite(url)}), browses("new_page", args{"url": w.url}),
			)
			w.contains(s.results(), "Signed in as ada", "image/png", "URL_DENIED", "PAGE_LIMIT")
			w.equal(hits.Load(), int64(0))
			w.eventually("its session to end", func() bool { return len(w.status().Sessions) == 1 })

			w.contains(w.cli("uninstall", name), "Removed")
			w.contains(w.cli("uninstall", name), "has no server")
			if name == "codex" {
				kept := w.read(filepath.Join(w.env["HOME"], ".codex", "config.toml"))
				w.contains(kept, "# mine", "[model_providers.scripted]")
				w.lacks(kept, "browser")
			} else {
				w.lacks(w.read(claudeSettings(w)), "hooks")
			}
		})
	}
}

// delegates starts a subagent on each script, all at once, and ends them when they are done.
func delegates(client string, scripts ...*script) []move {
	each := func(call func(i int, r chatRequest) toolCall) move {
		return func(r chatRequest) (calls []toolCall) {
			for i := range scripts {
				calls = append(calls, call(i, r))
			}
			return calls
		}
	}
	if client == "claude" {
		return []move{each(func(i int, _ chatRequest) toolCall {
			return toolCall{"Agent", args{"description": "Browse", "prompt": scripts[i].prompt, "run_in_background": false}}
		})}
	}
	id := func(i int, r chatRequest) string {
		var ids []string
		for _, m := range r.Messages {
			if rest, ok := strings.CutPrefix(m.text(), `{"agent_id":"`); ok {
				ids = append(ids, strings.Split(rest, `"`)[0])
			}
		}
		return ids[i]
	}
	const tools = "multi_agent_v1."
	return []move{
		each(func(i int, _ chatRequest) toolCall {
			return toolCall{tools + "spawn_agent", args{"message": scripts[i].prompt}}
		}),
		each(func(i int, r chatRequest) toolCall {
			return toolCall{tools + "wait_agent", args{"targets": []string{id(i, r)}, "timeout_ms": 2 * patience.Milliseconds()}}
		}),
		each(func(i int, r chatRequest) toolCall { return toolCall{tools + "close_agent", args{"target": id(i, r)}} }),
	}
}

// when holds a move back until a condition holds. It runs in the model's server, where a test cannot be ended.
func (w *world) when(what string, condition func() bool, next move) move {
	return func(r chatRequest) []toolCall {
		if !poll(condition) {
			w.Errorf("gave up waiting for %s", what)
		}
		return next(r)
	}
}

func TestSlowOtherClientsSubagentsHaveTheirOwnTabs(t *testing.T) {
	for name := range vendors {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c := w.allowed(name)
			other := w.routed("other")
			other.open(w.page("<h1>Page of Other</h1>"))
			visit := func(who string) move {
				return browses("navigate_page", args{"url": w.page("<h1>Page of " + who + "</h1>")})
			}
			var opened atomic.Int64
			subagent := func(who string) *script {
				read := w.when("both to have a page", func() bool { return opened.Load() == 2 }, browses("read_page", nil))
				return c.script(
					visit(who),
					func(r chatRequest) []toolCall { opened.Add(1); return read(r) },
					uses("browser_dispatch", args{"action": "read_page", "_session": "other"}),
					uses("browser_agent_event", args{"event": "end", "agent": "other"}),
				)
			}
			one, two := subagent("One"), subagent("Two")
			parent := c.run(slices.Concat([]move{visit("Parent")}, delegates(name, one, two), []move{
				w.when("the subagents' tabs to close", func() bool { return len(w.status().Sessions) == 2 }, browses("read_page", nil)),
			})...)

			for who, s := range map[string]*script{"One": one, "Two": two, "Parent": parent} {
				w.contains(s.results(), "# Page of "+who)
				w.lacks(strings.ReplaceAll(s.results(), "Page of "+who, ""), "Page of")
			}
			w.contains(one.results(), "INVALID_ARGUMENTS", map[string]string{"claude": "No such tool", "codex": "unsupported call"}[name])
			w.eventually("the parent's tabs to close", func() bool { return len(w.status().Sessions) == 1 })
		})
	}
}

func TestSlowAStoppedSubagentsTabsClose(t *testing.T) {
	w := newWorld(t)
	c := w.allowed("claude")
	sessions := func(n int) func() bool { return func() bool { return len(w.status().Sessions) == n } }
	url, hits := w.signal()
	subagent := c.script(browses("navigate_page", args{"url": url}), browses("wait_for", args{"text": "Never", "timeout": 120_000}))
	parent := c.run(
		uses("Agent", args{"description": "Browse", "prompt": subagent.prompt, "run_in_background": true}),
		w.when("its page", func() bool { return hits.Load() > 0 && sessions(1)() }, uses("ToolSearch", args{"query": "select:TaskStop"})),
		func(r chatRequest) []toolCall {
			_, rest, _ := strings.Cut(fmt.Sprintf("%s", r.Messages), "agentId: ")
			id, _, _ := strings.Cut(rest, " ")
			return uses("TaskStop", args{"task_id": id})(r)
		},
		w.when("its tabs to close", sessions(0), browses("list_pages", nil)),
	)
	w.contains(parent.results(), "Successfully stopped", "no tabs")
}

func TestSlowInstallingApprovesNoCall(t *testing.T) {
	for name, refusal := range map[string]string{"claude": "haven't granted", "codex": "approval"} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			url, hits := w.signal()
			c := w.otherClient(name)
			w.cli("install", name)
			visit := browses("navigate_page", args{"url": url})
			subagent := c.script(visit)
			parent := c.run(append(delegates(name, subagent), visit)...)
			w.contains(parent.results(), refusal)
			w.contains(subagent.results(), refusal)
			w.equal(hits.Load(), int64(0))
		})
	}
}

func TestSlowClaudeCodeBrowsesWithNoHooks(t *testing.T) {
	w := newHeadless(t)
	c := w.allowed("claude")
	w.write(claudeSettings(w), "{}")
	w.routed("other").open(w.page("<h1>Page of Other</h1>"))
	subagent := c.script(browses("navigate_page", args{"url": w.url + "/account"}))
	parent := c.run(append(delegates("claude", subagent), uses("browser_dispatch", args{"action": "read_page", "_session": "other"}))...)
	w.contains(subagent.results(), "Signed out")
	w.contains(parent.results(), "INVALID_ARGUMENTS")
	w.lacks(parent.results(), "Page of Other")
}
