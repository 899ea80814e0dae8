package cdp

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// driverRules come before the others in a driver's view, whichever session a command is sent to.
var driverRules = map[string]rule{
	"Browser.close":                (*client).quit,
	"Browser.setDownloadBehavior":  (*client).askForDownloads,
	"Page.close":                   (*client).closePolitely,
	"Page.setDownloadBehavior":     (*client).askForDownloads,
	"Target.attachToBrowserTarget": (*client).attachBrowser,
	"Target.closeTarget":           (*client).closeTab,
	"Target.createBrowserContext":  (*client).createContext,
	"Target.createTarget":          (*client).openTab,
	"Target.disposeBrowserContext": (*client).disposeContext,
	"Target.getBrowserContexts":    (*client).listContexts,

	// Windows are shared. A library emulates its viewport as well.
	"Browser.getWindowForTarget": forward,
	"Browser.setWindowBounds":    acknowledge,
	"Target.activateTarget":      acknowledge,

	"Network.getAllCookies": (*client).readCookies,
	"Network.getCookies":    (*client).readCookies,
	"Storage.getCookies":    (*client).readCookies,

	"Browser.grantPermissions":    inOwnContext,
	"Browser.resetPermissions":    inOwnContext,
	"Browser.setPermission":       inOwnContext,
	"Network.clearBrowserCache":   inOwnContext,
	"Network.clearBrowserCookies": inOwnContext,
	"Network.deleteCookies":       inOwnContext,
	"Network.setCookie":           inOwnContext,
	"Network.setCookies":          inOwnContext,
	"Storage.clearCookies":        inOwnContext,
	"Storage.clearDataForOrigin":  inOwnContext,
	"Storage.setCookies":          inOwnContext,

	"Security.setIgnoreCertificateErrors": onPage,
}

// driverRule returns nil for a command that a driver's view treats as any other does.
func (c *client) driverRule(cmd *command) rule {
	r := driverRules[cmd.Method]
	if _, own := c.contextName(cmd); r != nil && cmd.scope.Context != nil && !own {
		return refuse
	}
	return r
}

var errShared = &protocolError{-32601, "Not allowed in the shared profile; make a browser context of your own"}

// inOwnContext is for what would change the sign-ins or the permissions that every session shares.
func inOwnContext(c *client, cmd *command) {
	// The browser takes the context from a parameter for some, and from the tab for the rest. It must be the one that we check.
	byTab := strings.HasPrefix(cmd.Method, "Network.") || cmd.Method == "Storage.clearDataForOrigin"
	namesTab := cmd.scope.Context == nil
	if name, _ := c.contextName(cmd); name == "" || byTab != namesTab {
		c.fail(cmd, errShared)
		return
	}
	forward(c, cmd)
}

func onPage(c *client, cmd *command) {
	if c.atRoot(cmd.Session) {
		refuse(c, cmd)
		return
	}
	forward(c, cmd)
}

// readCookies leaves out those of the hosts that the session may not reach.
func (c *client) readCookies(cmd *command) {
	rules := c.view.browser.tracker.interceptor.rulesOf(c.view.session)
	c.send(cmd, cmd.Params, func(reply *message) {
		c.later(cmd, func(context.Context) (any, error) {
			var jar cookies
			err := reply.into(&jar)
			jar.List = slices.DeleteFunc(jar.List, func(cookie map[string]any) bool {
				domain, _ := cookie["domain"].(string)
				scheme, port := "http", ""
				if cookie["secure"] == true {
					scheme = "https"
				}
				if number, _ := cookie["sourcePort"].(float64); number > 0 {
					port = fmt.Sprint(":", number)
				}
				refused := func(host string) bool { return rules.check(scheme+"://"+host+port+"/") != nil }
				return refused(strings.TrimPrefix(domain, ".")) || strings.HasPrefix(domain, ".") && refused("any"+domain)
			})
			return jar, err
		})
	})
}

var readsPage = regexp.MustCompile(`^(Runtime\.(evaluate|callFunctionOn)|Page\.(capture|print|getResource|startScreencast)|DOM|Accessibility|Input)`)

// vet has the rules judge what a command names and no request will show. It runs without conn.mu.
func (c *client) vet(cmd *command) error {
	var params struct {
		URL   string   `json:"url"`
		Files []string `json:"files"`
		Data  struct {
			Files []string `json:"files"`
		} `json:"data"`
	}
	var addresses []string
	switch cmd.Method {
	case "Fetch.continueRequest", "Network.continueInterceptedRequest", "Network.loadNetworkResource", "Page.navigate", "Target.createTarget",
		"DOM.setFileInputFiles", "Input.dispatchDragEvent":
		if decode(cmd.Params, &params) != nil {
			return errInvalidParams
		}
	}
	if params.URL != "" {
		addresses = append(addresses, params.URL)
	}
	for _, path := range append(params.Files, params.Data.Files...) {
		addresses = append(addresses, (&url.URL{Scheme: "file", Path: path}).String())
	}
	var rules Rules
	c.conn.locked(func() {
		k := c.view.browser.tracker
		rules = k.interceptor.rulesOf(c.view.session)
		if t := k.tabOf(cmd.Session); t != nil && t.restored != "" && readsPage.MatchString(cmd.Method) {
			addresses = append(addresses, t.restored)
		}
	})
	for _, address := range addresses {
		if err := rules.check(address); err != nil {
			return err
		}
	}
	return nil
}

var usesPage = regexp.MustCompile(readsPage.String() + `|^Page\.(navigate|reload|handleJavaScriptDialog)|^Network\.get(RequestPostData|ResponseBody)`)

// hold reports whether a command is to wait, for the person or behind another that does. The client's other commands
// go on meanwhile, since the page that the person is using may wait for them.
func (c *client) hold(cmd *command) bool {
	ahead := c.lastHeld
	select {
	case <-ahead:
		ahead = nil
	default:
	}
	if ahead == nil && !c.view.driver.Held() {
		return false
	}
	gone := make(chan struct{})
	c.lastHeld = gone
	c.work.Go(func() {
		defer close(gone)
		err := c.view.driver.Admit(c.life)
		if ahead != nil {
			<-ahead
		}
		c.obey(cmd, err)
	})
	return true
}
