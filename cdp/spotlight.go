package cdp

import (
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// framePrefix starts the ID under which a view shows a cross-site frame as a page. The
// client may know the frame itself already, as a part of its tab.
const framePrefix = "frame-"

// spotlight is the one element that a view's clients are to see.
type spotlight struct {
	node int
	// frame is set if the element is in a cross-site frame.
	frame target.ID
}

// Spotlight names an element to a client that knows elements only from accessibility
// trees. Until off is called, every such tree holds that one, under its root.
//
// It returns the page in which the client will find it: the tab, which must have been
// shown, or a page that stands for the cross-site frame whose process this is.
func (v *View) Spotlight(p Process, backendNode int) (page ownership.Target, off func()) {
	k := v.tracker
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	v.spotlight, page = spotlight{node: backendNode}, ownership.Target(p.Frame)
	if t := k.tabOf(p.session); !p.Main() && t != nil && t.owner == v.session {
		v.spotlight.frame, page = target.ID(p.Frame), framePrefix+page
		v.introduce(v.spotlight.info(), v.spotlight.frame)
	}
	return page, func() { k.conn.locked(v.endSpotlight) }
}

func (s spotlight) info() target.Info {
	return target.Info{TargetID: framePrefix + s.frame, Type: "page", URL: "about:blank"}
}

func (v *View) endSpotlight() {
	k, ended := v.tracker, v.spotlight
	v.spotlight = spotlight{}
	for c := range k.clients {
		if c.view != v || ended.frame == "" {
			continue
		}
		for session, r := range k.conn.routes {
			if r.parent == c.root && r.target == ended.frame {
				post(k.conn, c.root, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session}, nil)
			}
		}
		if c.discovering {
			c.write(&message{Method: target.TargetDestroyed.Method, Params: raw(target.EventTargetDestroyed{TargetID: ended.info().TargetID})})
		}
	}
}

// realTarget returns the target that a client means by an ID.
func realTarget(id target.ID) target.ID {
	return target.ID(strings.TrimPrefix(string(id), framePrefix))
}

// disguise rewrites the news that a client's root has attached to a frame, or left it.
func (c *client) disguise(event *message) {
	var e target.EventAttachedToTarget
	if decode(event.Params, &e) != nil || !c.standsForPage(e.SessionID) {
		return
	}
	info := spotlight{frame: c.conn.routes[e.SessionID].target}.info()
	event.Params = raw(map[string]any{"sessionId": e.SessionID, "targetId": info.TargetID, "targetInfo": info, "waitingForDebugger": false})
}

func (c *client) standsForPage(session target.SessionID) bool {
	r := c.conn.routes[session]
	return r != nil && r.parent == c.root && r.frame
}

// frameTree makes a frame that stands for a page the root of its tree.
func frameTree(cmd *command) {
	cmd.send(cmd.Params, func(reply *message) {
		var result map[string]map[string]any
		if cmd.client.standsForPage(cmd.Session) && reply.into(&result) == nil {
			frame, _ := result["frameTree"]["frame"].(map[string]any)
			delete(frame, "parentId")
			reply = &message{Result: raw(result)}
		}
		cmd.reply(reply)
	})
}

func accessibilityTree(cmd *command) {
	node := cmd.client.view.spotlight.node
	if node == 0 {
		forward(cmd)
		return
	}
	role := func(name string) jsonv2.Value { return raw(map[string]string{"type": "role", "value": name}) }
	cmd.succeed(map[string][]map[string]any{"nodes": {
		{"nodeId": "1", "ignored": false, "role": role("RootWebArea"), "childIds": []string{"2"}},
		{"nodeId": "2", "ignored": false, "role": role("button"), "backendDOMNodeId": node},
	}})
}
