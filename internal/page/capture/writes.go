package capture

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/writes"
)

// Write is what is known so far of a request that may change something on its server.
type Write struct {
	Request
	// NetworkID is the browser's for it and its redirects.
	NetworkID network.RequestID
	// Page is the tab's address when it was made.
	Page string
	// Mutations names those in a GraphQL request.
	Mutations string
	// Beacon says that it expects no answer, and Analytics that it looks like another site's measuring.
	Beacon, Analytics bool
}

// asWrite returns nil for a request that only reads.
func (t *traffic) asWrite(r Request, document string) *Write {
	value := func(name string) string {
		if i := slices.IndexFunc(r.Headers, func(h Header) bool { return h.Name == name }); i >= 0 {
			return r.Headers[i].Value
		}
		return ""
	}
	is, mutations := writes.Judge(writes.Request{Method: r.Method, URL: r.URL, ContentType: value("content-type"), Body: r.body})
	if !is {
		return nil
	}
	w := &Write{NetworkID: r.id, Page: cmp.Or(t.page, document), Mutations: mutations, Beacon: r.Type == "ping" || r.Type == "cspviolationreport"}
	plain := r.Method == http.MethodPost && r.Type != "document" && mutations == "" && value("authorization") == ""
	w.Analytics = plain && writes.Measures(w.Page, r.URL)
	return w
}

// tellWrite reports how a request stands, if it writes.
func (t *traffic) tellWrite(r Request) {
	if r.write != nil && t.onWrite != nil {
		w := *r.write
		w.Request = r
		t.onWrite(w)
	}
}

// Writes reports whether it may change something on its server.
func (r Request) Writes() bool { return r.write != nil }
