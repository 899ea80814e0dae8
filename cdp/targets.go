package cdp

import (
	"cmp"
	"slices"

	"github.com/chromedp/cdproto/target"
)

// These rules answer the Target domain, which would show a client every tab.

// discover answers Target.setDiscoverTargets from the tracker.
func discover(cmd *command) {
	c := cmd.client
	var params target.SetDiscoverTargetsParams
	if !cmd.decodeParams(&params) {
		return
	}
	if params.Discover && !c.discovering {
		// Puppeteer needs a target that stands for the browser.
		c.announce(target.Info{TargetID: c.conn.routes[c.root].target, Type: "browser", Attached: true})
		for _, info := range c.view.tabs() {
			c.announce(info)
		}
	}
	c.discovering = params.Discover
	acknowledge(cmd)
}

// autoAttachTabs answers a root Target.setAutoAttach by attaching the view's tabs.
// Puppeteer asks for the tab targets that wrap pages, but takes bare pages too.
func autoAttachTabs(cmd *command) {
	c := cmd.client
	var params target.SetAutoAttachParams
	if !cmd.decodeParams(&params) {
		return
	}
	waiting := 1
	attached := func(target.AttachToTargetResult, error) {
		if waiting--; waiting == 0 {
			acknowledge(cmd)
		}
	}
	if params.AutoAttach && !c.autoAttaching {
		for _, info := range c.view.tabs() {
			waiting++
			post(c.conn, c.root, target.AttachToTarget, flat(realTarget(info.TargetID)), attached)
		}
	}
	c.autoAttaching = params.AutoAttach
	attached(target.AttachToTargetResult{}, nil)
}

// autoAttachChildren limits a page's Target.setAutoAttach to what is the page's
// alone. Service workers and shared workers serve other sessions' tabs too.
func autoAttachChildren(cmd *command) {
	var params target.SetAutoAttachParams
	if !cmd.decodeParams(&params) {
		return
	}
	params.Flatten, params.Filter = new(true), nil
	if params.AutoAttach {
		params.Filter = framesAndWorkers
	}
	cmd.send(raw(params), cmd.reply)
}

// attach forces a flat session, whose messages the view can read.
func attach(cmd *command) {
	cmd.send(raw(flat(realTarget(cmd.scope.Target))), func(reply *message) {
		var r target.AttachToTargetResult
		if reply.into(&r) == nil && cmd.client.holds(r.SessionID) {
			cmd.client.conn.routes[r.SessionID].askedFor = true
		}
		cmd.reply(reply)
	})
}

func detach(cmd *command) {
	var params target.DetachFromTargetParams
	if decode(cmd.Params, &params) != nil || !cmd.client.holds(params.SessionID) {
		cmd.fail(errNoSession)
		return
	}
	forward(cmd)
}

func listTargets(cmd *command) {
	infos := cmd.client.view.tabs()
	for i := range infos {
		if cmd.client.view.driver == nil {
			infos[i].Title = string(infos[i].TargetID)
		}
	}
	slices.SortFunc(infos, func(a, b target.Info) int { return cmp.Compare(a.TargetID, b.TargetID) })
	cmd.succeed(map[string]any{"targetInfos": infos})
}
