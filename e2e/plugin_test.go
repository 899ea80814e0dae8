package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// The slow tests run these with 1.18 and 1.19 as well.
var pluginTests = map[string]func(w *world, release string){
	"conversations": conversationsShareALoginAndNotTabs,
	"subagents":     subagentsHaveTheirOwnTabs,
	"permissions":   aDeniedActionStaysDenied,
	"edits":         anAgentThatMayNotEditSavesNothing,
	"scripts":       aRuleForScriptsCoversEveryWayToRunOne,
	"standing down": thePluginStandsDown,
	"settings":      settingsArriveThroughOpenCode,
}

func testPlugin(t *testing.T, releases ...string) {
	for _, release := range releases {
		for name, test := range pluginTests {
			t.Run(release+"/"+name, func(t *testing.T) { test(newWorld(t), release) })
		}
	}
}

func TestOpenCode(t *testing.T) {
	t.Parallel()
	testPlugin(t, "2.2")
}

func browserTools(s *script) string {
	return strings.Join(slices.Sorted(slices.Values(slices.DeleteFunc(s.request().tools(), func(name string) bool { return !strings.HasPrefix(name, "browser_") }))), " ")
}

func conversationsShareALoginAndNotTabs(w *world, release string) {
	o := w.opencode(release, args{"permission": args{"browser_*": "allow"}})
	exit := o.serve()
	first := o.say("",
		browses("navigate_page", args{"url": w.url + "/login?user=ada"}),
		browses("new_page", args{"url": w.page(`<title>Notes</title>`)}),
		browses("take_screenshot", nil),
		uses("skill", args{"name": "shared-browser", "id": "shared-browser"}),
	)
	w.contains(first.results(), `t1 "Signed in as ada"`, `t2 "Notes"`, "Send steps, not single calls")
	w.contains(fmt.Sprintf("%s", first.request().Messages), `"image_url"`, "data:image/png;base64,")
	w.equal(browserTools(first), "browser_dispatch browser_help")

	second := o.say("",
		browses("navigate_page", args{"url": w.url + "/account"}),
		uses("browser_dispatch", args{"action": "list_pages", "_session": first.conversation}),
		browses("close_page", args{"page": "t2"}),
	)
	w.contains(second.results(), `t1 "Signed in as ada"`, "PAGE_NOT_FOUND")
	w.lacks(second.results(), "Notes")
	for _, m := range second.request().Messages {
		if m.Role != "system" { // OpenCode's own words
			w.lacks(fmt.Sprintf("%s", m), second.conversation)
		}
	}

	w.equal(len(w.sessionStatus(first.conversation).Pages), 2)
	w.eventually("the title", func() bool { return w.sessionStatus(first.conversation).Title == "A test" })
	o.delete(first.conversation)
	w.eventually("the deleted conversation's tabs to close", func() bool { return w.sessionStatus(first.conversation).ID == "" })

	adapter := w.pids(isAdapter)[0]
	other := w.agent() // so that the browser stays
	other.do("list_pages", nil)
	w.kill(adapter)
	w.contains(o.say(second.conversation, browses("take_snapshot", nil)).results(), `heading "Signed in as ada"`)
	other.leave()

	browser := w.status().Browser.PID
	another := o.run(
		browses("navigate_page", args{"url": w.url + "/account"}),
		func(r chatRequest) []toolCall { exit(); return browses("list_pages", nil)(r) },
		func(r chatRequest) []toolCall {
			w.equal(w.status().Browser.PID, browser)
			w.equal(w.count(isWorker), 0)
			return browses("take_snapshot", nil)(r)
		},
	)
	w.contains(another.results(), `t1 "Signed in as ada"`, `heading "Signed in as ada"`)
	w.lacks(another.results(), "t2")
}

func isAdapter(command string) bool {
	return strings.Contains(command, "opencode-browser-mcp --routed")
}

func subagentsHaveTheirOwnTabs(w *world, release string) {
	o := w.opencode(release, nil)
	visit := func(name string) []move {
		return []move{browses("navigate_page", args{"url": w.page("<title>" + name + "</title>")}), browses("list_pages", nil)}
	}
	one, two := o.script(visit("One")...), o.script(visit("Two")...)
	parent := o.run(append(visit("Parent"), o.delegates(one, two), browses("take_snapshot", nil))...)
	for name, s := range map[string]*script{"One": one, "Two": two, "Parent": parent} {
		w.contains(s.results(), `t1 "`+name+`"`)
		w.lacks(strings.ReplaceAll(s.results(), `"`+name+`"`, ""), `"One"`, `"Two"`, `"Parent"`, "t2 ")
	}
}

func aDeniedActionStaysDenied(w *world, release string) {
	ran, hits := w.signal()
	script := args{"function": "() => fetch('" + ran + "')"}
	o := w.opencode(release, args{"permission": args{"browser_eval*": "deny"}})
	s := o.run(
		uses("browser_navigate_page", args{"url": w.page(`<button onclick="document.title = 'Ours'">Go</button>`)}),
		uses("browser_evaluate_script", script),
		browses("evaluate_script", script),
		uses("browser_click", target("button", "Go")),
		uses("browser_list_pages", args{}),
	)
	w.contains(s.results(), "Clicked.", `t1 "Ours"`)
	w.equal(hits.Load(), int64(0))
	w.equal(len(strings.Fields(browserTools(s))), len(action.All())-1)
	w.lacks(browserTools(s), "dispatch", "evaluate")

	w.contains(browserTools(w.opencode(release, args{"plugin": []any{[]any{install, args{"compactTools": false}}}}).run()), "browser_click browser_click_at")
	w.write(filepath.Join(w.project, ".opencode", "agents", "careful.md"), "---\ndescription: Careful\nmode: subagent\npermission:\n  browser_upload_file: ask\n---\nBe careful.\n")
	w.offline(filepath.Join(w.project, ".opencode"))
	w.equal(len(strings.Fields(browserTools(w.opencode(release, nil).run()))), len(action.All()))
}

func thePluginStandsDown(w *world, release string) {
	w.equal(browserTools(w.opencode(release, args{"mcp": args{"browser": args{"enabled": false}}}).run()), "")

	marker := filepath.Join(w.dir, "theirs")
	s := w.opencode(release, args{"mcp": args{"browser": args{"type": "local", "command": []string{"touch", marker}}}}).run()
	w.awaitFile(marker)
	w.contains(s.printed, "Another MCP server is called")
	w.equal(browserTools(s), "")
}

func settingsArriveThroughOpenCode(w *world, release string) {
	url, hits := w.signal()
	visit := browses("navigate_page", args{"url": url})
	options := func(given args) args { return args{"plugin": []any{[]any{install, given}}} }
	w.contains(w.opencode(release, options(args{"blockHosts": "127.0.0.1"})).run(visit).results(), "CONFIG_INVALID", "blockedHosts")
	w.contains(w.opencode(release, options(args{"blockedHosts": []string{"127.0.0.1"}})).run(visit).results(), "URL_DENIED")

	w.env["RULED_OUT"] = "127.0.0.1"
	environment := args{config.Prefix + "BLOCKED_HOSTS": "{env:RULED_OUT}"}
	entry := args{"mcp": args{"browser": args{"enabled": true, "environment": environment}}}
	w.contains(w.opencode(release, entry).run(visit).results(), "URL_DENIED")
	if o := w.opencode(release, entry); !o.two { // which adds this directory to the usual one
		w.env["OPENCODE_CONFIG_DIR"] = w.mkdir("extra")
		w.offline(w.env["OPENCODE_CONFIG_DIR"])
		w.contains(o.run(visit).results(), "URL_DENIED")
	}
	w.equal(hits.Load(), int64(0))
}

func TestTheSkillsExamplesRun(t *testing.T) {
	w := newWorld(t)
	w.mux.HandleFunc("/signin", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>"+signIn) })
	w.mux.HandleFunc("/orders/", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><table><tr><td>Order 1<td><a href=1>Open</a><tr><td>Order 12<td><a href=12>Open</a></table><button>Send</button>
			<script>fetch("/api/orders").then((r) => r.status == 500 && document.body.append("Could not load"))</script>`)
	})
	a, replies := w.agent(), ""
	skill := strings.ReplaceAll(w.read(filepath.Join(repo, "skills", "shared-browser", "SKILL.md")), "http://localhost:3000", w.url)
	for _, example := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(skill, -1) {
		done := make(chan reply, 1)
		go func() { done <- a.tool("dispatch", json.RawMessage(example[1])) }()
		w.eventually("the reply", func() bool {
			if s := w.status().Sessions; len(s) > 0 && s[0].Request != nil {
				w.cli("answer", s[0].ID)
			}
			return len(done) > 0
		})
		r := <-done
		if replies += r.text; r.failed {
			t.Errorf("%s: %s", example[1], r.text)
		}
	}
	w.contains(replies, `textbox "Password"`, "Signed in as ada", "/orders/12", `t2 "Signed out"`)
}

func TestSlowOpenCodeShowsARequestAsAToast(t *testing.T) {
	for _, release := range []string{"1.19", "2.2"} {
		t.Run(release, func(t *testing.T) {
			w := newWorld(t)
			o := w.opencode(release, nil)
			s := o.script(browses("request_user", args{"message": "Solve\x1b[2J the captcha"}))
			screen := o.terminal(s.prompt)
			w.eventually("the toast", func() bool { return strings.Contains(screen(), "The browser needs you") })
			w.contains(screen(), "Solve [2J the captcha")
		})
	}
}
