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
var driverRules = map[string]func(*driving, *command){
	"Browser.close":                (*driving).quit,
	"Browser.setDownloadBehavior":  (*driving).askForDownloads,
	"Page.close":                   (*driving).closePolitely,
	"Page.setDownloadBehavior":     (*driving).askForDownloads,
	"Target.attachToBrowserTarget": (*driving).attachBrowser,
	"Target.closeTarget":           (*driving).closeTab,
	"Target.createBrowserContext":  (*driving).createContext,
	"Target.createTarget":          (*driving).openTab,
	"Target.disposeBrowserContext": (*driving).disposeContext,
	"Target.getBrowserContexts":    (*driving).listContexts,

	// Windows are shared. A library emulates its viewport as well.
	"Browser.getWindowForTarget": (*driving).forward,
	"Browser.setWindowBounds":    (*driving).acknowledge,
	"Target.activateTarget":      (*driving).acknowledge,

	"Network.getAllCookies": (*driving).readCookies,
	"Network.getCookies":    (*driving).readCookies,
	"Storage.getCookies":    (*driving).readCookies,

	"Browser.grantPermissions":    (*driving).inOwnContext,
	"Browser.resetPermissions":    (*driving).inOwnContext,
	"Browser.setPermission":       (*driving).inOwnContext,
	"Network.clearBrowserCache":   (*driving).inOwnContext,
	"Network.clearBrowserCookies": (*driving).inOwnContext,
	"Network.deleteCookies":       (*driving).inOwnContext,
	"Network.setCookie":           (*driving).inOwnContext,
	"Network.setCookies":          (*driving).inOwnContext,
	"Storage.clearCookies":        (*driving).inOwnContext,
	"Storage.clearDataForOrigin":  (*driving).inOwnContext,
	"Storage.setCookies":          (*driving).inOwnContext,

	"Security.setIgnoreCertificateErrors": (*driving).onPage,
}

func (d *driving) forward(cmd *command) { forward(cmd) }

func (d *driving) acknowledge(cmd *command) { acknowledge(cmd) }

// handle applies a command's rule, unless it names a context of another's.
func (d *driving) handle(cmd *command) {
	if _, own := d.contextName(cmd); cmd.scope.Context != nil && !own {
		refuse(cmd)
		return
	}
	driverRules[cmd.Method](d, cmd)
}

var errShared = &protocolError{-32601, "Not allowed in the shared profile; make a browser context of your own"}

// inOwnContext is for what would change the sign-ins or the permissions that every session shares.
func (d *driving) inOwnContext(cmd *command) {
	// The browser takes the context from a parameter for some, and from the tab for the rest. It must be the one that we check.
	byTab := strings.HasPrefix(cmd.Method, "Network.") || cmd.Method == "Storage.clearDataForOrigin"
	namesTab := cmd.scope.Context == nil
	if name, _ := d.contextName(cmd); name == "" || byTab != namesTab {
		cmd.fail(errShared)
		return
	}
	forward(cmd)
}

func (d *driving) onPage(cmd *command) {
	if d.client.atRoot(cmd.Session) {
		refuse(cmd)
		return
	}
	forward(cmd)
}

// readCookies leaves out those of the hosts that the session may not reach.
func (d *driving) readCookies(cmd *command) {
	rules := d.tracker.interceptor.rulesOf(d.owner.session)
	cmd.send(cmd.Params, func(reply *message) {
		cmd.later(func(context.Context) (any, error) {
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
func (d *driving) vet(cmd *command) error {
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
	d.conn.locked(func() {
		k := d.tracker
		rules = k.interceptor.rulesOf(d.owner.session)
		if t := k.tabOf(cmd.Session); t != nil && readsPage.MatchString(cmd.Method) {
			if t.scripted = true; t.restored != "" {
				addresses = append(addresses, t.restored)
			}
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
func (d *driving) hold(cmd *command) bool {
	ahead := d.lastHeld
	select {
	case <-ahead:
		ahead = nil
	default:
	}
	if ahead == nil && !d.Held() {
		return false
	}
	gone := make(chan struct{})
	d.lastHeld = gone
	d.client.work.Go(func() {
		defer close(gone)
		err := d.Admit(d.client.life)
		if ahead != nil {
			<-ahead
		}
		d.client.obey(cmd, err)
	})
	return true
}
