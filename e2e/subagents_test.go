package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sharer plays a client whose agents share one connection. The slow tests run the real ones.
type sharer struct {
	*agent
	// meta returns what a call of an agent carries, and end says that the agent has ended.
	meta func(agent string) mcp.Meta
	end  func(agent string)
}

var sharers = map[string]func(*world) sharer{"claude": likeClaude, "codex": likeCodex}

func claudeSettings(w *world) string { return filepath.Join(w.env["HOME"], ".claude", "settings.json") }

// likeClaude runs the hooks that install adds to an entry which has none.
func likeClaude(w *world) sharer {
	w.write(filepath.Join(w.env["HOME"], ".claude.json"), `{"mcpServers": {"browser": {"command": "`+binary("opencode-browser-mcp")+`"}}}`)
	w.contains(w.cli("install", "claude"), "already")
	a := w.agent()
	fire := func(event, agent, call string) {
		var settings struct {
			Hooks map[string][]struct {
				Hooks []struct {
					Tool  string
					Input args
				}
			}
		}
		filled := strings.NewReplacer("${agent_id}", agent, "${tool_use_id}", call)
		w.must(json.Unmarshal([]byte(filled.Replace(w.read(claudeSettings(w)))), &settings))
		hook := settings.Hooks[event][0].Hooks[0]
		r := a.tool(hook.Tool, hook.Input)
		w.equal(r.text, "")
		w.equal(a.tools()[hook.Tool], (*mcp.Tool)(nil))
	}
	return sharer{
		agent: a,
		meta: func(agent string) mcp.Meta {
			call := rand.Text()
			fire("PreToolUse", agent, call)
			return mcp.Meta{"claudecode/toolUseId": call}
		},
		end: func(agent string) { fire("SubagentStop", agent, "") },
	}
}

type leaseParams struct {
	mcp.ParamsBase
	LeaseID string `json:"leaseId"`
}

func likeCodex(w *world) sharer {
	const release = "codex/connection/release"
	a := w.connect(connection{protocol: "2026-07-28", prepare: func(client *mcp.Client) {
		w.must(mcp.AddSendingCustomMethod[*leaseParams, *mcp.ResultBase](client, release))
	}})
	return sharer{
		agent: a,
		meta: func(thread string) mcp.Meta {
			return mcp.Meta{"x-codex-turn-metadata": args{"thread_id": thread}, "codex/connectionLease": "of " + thread}
		},
		end: func(thread string) {
			_, err := mcp.CallCustomMethod[*leaseParams, *mcp.ResultBase](w.Context(), a.client, release, &leaseParams{LeaseID: "of " + thread})
			w.must(err)
		},
	}
}

func (s sharer) by(agent, action string, arguments args) string {
	call := &mcp.CallToolParams{Name: "dispatch", Arguments: args{"action": action, "args": arguments}, Meta: s.meta(agent)}
	return s.send(context.Background(), call).text
}

// visit has each agent open a page with its name.
func (s sharer) visit(agents ...string) {
	for _, agent := range agents {
		s.contains(s.by(agent, "navigate_page", args{"url": s.page("<title>Of " + agent + ".</title>")}), `t1 "Of `+agent+`."`)
	}
}

func TestAgentsOnOneConnectionHaveTheirOwnTabs(t *testing.T) {
	for name, connect := range sharers {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := connect(w)
			s.end("a")
			w.equal(w.count(isBroker), 0)

			s.visit("", "a", "b")
			for _, agent := range []string{"", "a", "b"} {
				w.contains(s.by(agent, "list_pages", nil), `t1 "Of `+agent+`."`)
			}
			other := connect(w)
			w.contains(other.by("a", "list_pages", nil), "no tabs")
			other.end("a")
			w.contains(s.by("a", "list_pages", nil), `t1 "Of a."`)

			s.end("a")
			w.eventually("its tabs to close", func() bool { return len(w.status().Sessions) == 2 })
			w.contains(s.by("b", "list_pages", nil), `t1 "Of b."`)
			w.contains(s.by("a", "navigate_page", args{"url": w.url + "/account"}), "t2 ") // it may be resumed

			w.kill(s.adapter.Process.Pid)
			w.eventually("all their tabs to close", func() bool { return len(w.status().Sessions) == 0 })
		})
	}
}

func TestAgentsEndWithTheirConnectionAcrossBrokers(t *testing.T) {
	w := newHeadless(t)
	stays, dies := likeCodex(w), likeCodex(w)
	stays.visit("a", "b")
	dies.visit("c")
	w.suspend(dies.adapter.Process.Pid)
	w.kill(w.status().Broker.PID)
	w.kill(dies.adapter.Process.Pid)

	w.eventually("the tabs of the client that never came back to close", func() bool { return len(w.status().Sessions) == 2 })
	w.contains(stays.by("a", "list_pages", nil), `t1 "Of a."`)
	stays.end("a")
	w.eventually("its tabs to close", func() bool { return len(w.status().Sessions) == 1 })

	w.routed("other").open(w.url + "/account") // so that the broker stays
	stays.leave()
	w.eventually("the tabs of the agent that has made no call since to close", func() bool { return len(w.status().Sessions) == 1 })
}
