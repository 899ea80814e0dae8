// Package cdptest plays a browser's side of the wire, for unit tests of what happens
// around a page: queues, deadlines, dialogs and news. It has no DOM, so it proves nothing
// about Chromium; the tests in e2e do that. Only tests may import it.
package cdptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

type object = map[string]any

// Browser is a connection to a scripted browser. It is safe for concurrent use.
type Browser struct {
	*cdp.Browser
	Owners *ownership.Table

	out    chan []byte
	closed chan struct{}
	once   sync.Once

	mu     sync.Mutex
	pages  map[string]object
	frozen map[string]bool
	opened int
	drops  int
	sent   []string
}

// New connects to a browser with no tabs, until the end of the test.
func New(t *testing.T, follow cdp.FollowFunc) *Browser {
	b := &Browser{Owners: ownership.NewTable(), out: make(chan []byte, 1000), closed: make(chan struct{}), pages: map[string]object{}, frozen: map[string]bool{}}
	var err error
	if b.Browser, err = cdp.Connect(t.Context(), transport{b}, b.Owners, cdp.Options{Follow: follow}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

const root = "root"

// A page's session has the page's own ID.

// Emit sends an event from a page.
func (b *Browser) Emit(page ownership.Target, method string, params any) {
	b.write(object{"sessionId": page, "method": method, "params": params})
}

// Popup opens a page as another would.
func (b *Browser) Popup(opener ownership.Target, url string) ownership.Target {
	b.mu.Lock()
	defer b.mu.Unlock()
	return ownership.Target(b.open(string(opener), url))
}

// Shut closes a page as the person would.
func (b *Browser) Shut(page ownership.Target) {
	b.Emit(root, "Target.targetDestroyed", object{"targetId": page})
}

// Freeze makes a page answer nothing more.
func (b *Browser) Freeze(page ownership.Target) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.frozen[string(page)] = true
}

// DropLoads makes the next few navigations end as if their new renderers had died.
func (b *Browser) DropLoads(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drops = n
}

// Sent returns each command so far, as its session, its method and its parameters.
func (b *Browser) Sent() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.sent)
}

func (b *Browser) write(message object) {
	data, _ := json.Marshal(message) // plain data
	b.out <- data
}

func (b *Browser) open(opener, url string) string {
	b.opened++
	id := fmt.Sprint("P", b.opened)
	b.pages[id] = object{"targetId": id, "type": "page", "url": url, "openerId": opener}
	b.Emit(root, "Target.targetCreated", object{"targetInfo": b.pages[id]})
	return id
}

func (b *Browser) answer(session, method string, params object) (result object, refused bool) {
	id, _ := params["targetId"].(string)
	switch page := ownership.Target(session); method {
	case "Target.attachToBrowserTarget":
		id = root
		fallthrough
	case "Target.attachToTarget":
		b.Emit(page, "Target.attachedToTarget", object{"sessionId": id, "targetInfo": object{"targetId": id}})
		return object{"sessionId": id}, false
	case "Target.createTarget":
		return object{"targetId": b.open("", fmt.Sprint(params["url"]))}, false
	case "Target.detachFromTarget":
		b.Emit(page, "Target.detachedFromTarget", params)
	case "Target.closeTarget":
		b.Shut(ownership.Target(id))
	case "Page.handleJavaScriptDialog":
		b.Emit(page, "Page.javascriptDialogClosed", object{})
	case "Page.navigate":
		if b.drops > 0 {
			b.drops--
			b.Emit(page, "Network.requestWillBeSent", object{"requestId": "dropped", "frameId": page, "type": "Document", "request": params})
			b.Emit(page, "Network.loadingFailed", object{"requestId": "dropped", "errorText": cdp.Aborted})
			b.Emit(page, "Page.frameStoppedLoading", object{"frameId": page})
			return object{"loaderId": "dropped"}, false
		}
		b.pages[session]["url"] = params["url"]
		b.Emit(page, "Page.frameNavigated", object{"frame": object{"id": page, "loaderId": params["url"]}})
		b.Emit(root, "Target.targetInfoChanged", object{"targetInfo": b.pages[session]})
		b.Emit(page, "Page.frameStoppedLoading", object{"frameId": page})
		return object{"loaderId": params["url"]}, false
	case "Page.createIsolatedWorld", "Page.getLayoutMetrics":
		return nil, true
	}
	return object{}, false
}

type transport struct{ *Browser }

func (t transport) Write(data []byte) error {
	var command struct {
		ID                int
		SessionID, Method string
		Params            json.RawMessage
	}
	var params object
	_ = json.Unmarshal(data, &command)
	_ = json.Unmarshal(command.Params, &params)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sent = append(t.sent, fmt.Sprintf("%s %s %s", command.SessionID, command.Method, command.Params)); t.frozen[command.SessionID] {
		return nil
	}
	if result, refused := t.answer(command.SessionID, command.Method, params); refused {
		t.write(object{"id": command.ID, "error": object{"code": -32000, "message": "there is no document"}})
	} else {
		t.write(object{"id": command.ID, "result": result})
	}
	return nil
}

func (t transport) Next() (io.Reader, error) {
	select {
	case data := <-t.out:
		return bytes.NewReader(data), nil
	case <-t.closed:
		return nil, io.EOF
	}
}

func (t transport) Close() error {
	t.once.Do(func() { close(t.closed) })
	return nil
}
