package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
)

// person stands for the human at the browser. They use a debugging port of the
// test's own, which the broker knows nothing of.
type person struct {
	*world
	endpoint string
}

// personal makes the world's browser one that a person can use.
func (w *world) personal() { w.flags("--remote-debugging-port=0") }

func (w *world) person() *person { return w.personAt(w.config().Browser.Profile) }

func (w *world) personAt(profile string) *person {
	w.Helper()
	port, _, _ := strings.Cut(w.read(filepath.Join(profile, "DevToolsActivePort")), "\n")
	return &person{world: w, endpoint: "http://127.0.0.1:" + port + "/json/"}
}

func (p *person) request(method, path string) []byte {
	p.Helper()
	request, err := http.NewRequest(method, p.endpoint+path, nil)
	p.must(err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	p.must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	p.must(err)
	return body
}

type browserTab struct{ ID, Type, URL, Title, WebSocketDebuggerURL string }

// tabs returns every tab in the browser, the most recently active first.
func (p *person) tabs() (tabs []browserTab) {
	p.Helper()
	p.must(json.Unmarshal(p.request(http.MethodGet, "list"), &tabs))
	return slices.DeleteFunc(tabs, func(t browserTab) bool { return t.Type != "page" })
}

// tab waits for the tab that shows url.
func (p *person) tab(url string) (tab browserTab) {
	p.Helper()
	p.eventually("a tab at "+url, func() bool {
		tabs := p.tabs()
		i := slices.IndexFunc(tabs, func(t browserTab) bool { return t.URL == url })
		if i >= 0 {
			tab = tabs[i]
		}
		return i >= 0
	})
	return tab
}

func (p *person) open(url string) browserTab {
	p.Helper()
	p.request(http.MethodPut, "new?"+url)
	tab := p.tab(url)
	p.Cleanup(func() { // or the window would stay open for it
		if response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}).Get(p.endpoint + "close/" + tab.ID); err == nil {
			_ = response.Body.Close()
		}
	})
	return tab
}

func (p *person) close(url string) {
	p.Helper()
	p.request(http.MethodGet, "close/"+p.tab(url).ID)
}

// at connects the person to one of the tabs.
func (p *person) at(url string) *devtools { return p.devtools(p.tab(url).WebSocketDebuggerURL) }

func (p *person) browser() *devtools {
	var version struct{ WebSocketDebuggerURL string }
	p.must(json.Unmarshal(p.request(http.MethodGet, "version"), &version))
	return p.devtools(version.WebSocketDebuggerURL)
}

func (p *person) window(url string) any {
	return p.browser().call("", "Browser.getWindowForTarget", args{"targetId": p.tab(url).ID})["windowId"]
}

func (p *person) has(url string) bool {
	return slices.ContainsFunc(p.tabs(), func(t browserTab) bool { return t.URL == url })
}
