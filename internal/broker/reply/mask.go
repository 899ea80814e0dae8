package reply

import (
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// pageLine matches the line of a snapshot that has a document's address.
var pageLine = regexp.MustCompile(`(?m)^[ +~-]*\[e\d+\] page .*`)

// Masked returns all of a result or an event, as it may leave for a model or a file. Credentials are hidden by their
// names too, in every kind but those that are what a page shows.
func Masked(m secret.Masker, r Result) string {
	switch r := r.(type) {
	case Article, Copied, Findings:
		return m.Page(r.String())
	case Tree, Acted, Appeared, Met:
		return pageLine.ReplaceAllStringFunc(m.Page(r.String()), m.Text)
	case Request:
		return r.Masked(m).String()
	case Sent:
		return m.Text(r.masked(m).String())
	case Troubles:
		r.Requests = maskedRequests(m, r.Requests)
		return m.Text(r.String())
	}
	return m.Text(r.String())
}

// maskedListing is Masked for a list, which is cut by its entries.
func maskedListing(m secret.Masker, r interface{ listing() listing }) listing {
	if requests, ok := r.(Requests); ok {
		requests.List = maskedRequests(m, requests.List)
		r = requests
	}
	list := r.listing()
	for i, entry := range list.entries {
		list.entries[i] = m.Text(entry)
	}
	return list
}

func maskedRequests(m secret.Masker, requests []capture.Request) []capture.Request {
	requests = slices.Clone(requests)
	for i := range requests {
		requests[i].URL = m.Address(requests[i].URL)
	}
	return requests
}

// Masked returns a copy with its credentials hidden.
func (r Request) Masked(m secret.Masker) Request {
	m = m.At(r.URL)
	r.URL, r.Redirects = m.Address(r.URL), maskedRequests(m, r.Redirects)
	r.Headers, r.ResponseHeaders = maskedHeaders(m, r.Headers), maskedHeaders(m, r.ResponseHeaders)
	if r.Sent.Content != nil {
		r.Sent.Content = []byte(m.Sent(string(r.Sent.Content)))
	}
	if r.Received.Content != nil {
		r.Received.Content = []byte(m.Received(r.MIMEType, string(r.Received.Content)))
	}
	r.Initiator = slices.Clone(r.Initiator)
	for i, call := range r.Initiator {
		r.Initiator[i].URL, r.Initiator[i].Function = m.Address(call.URL), m.Page(call.Function)
	}
	r.Frames = slices.Clone(r.Frames)
	for i, f := range r.Frames {
		switch {
		case f.Binary: // which is in base64
			r.Frames[i].Data = m.Page(f.Data)
		case f.Sent:
			r.Frames[i].Data = m.Sent(f.Data)
		default:
			r.Frames[i].Data = m.Text(f.Data)
		}
	}
	return r
}

func maskedHeaders(m secret.Masker, headers []capture.Header) []capture.Header {
	headers = slices.Clone(headers)
	for i, h := range headers {
		lines := strings.Split(h.Value, "\n")
		for j, line := range lines {
			lines[j] = m.Header(h.Name, line)
		}
		headers[i].Value = strings.Join(lines, "\n")
	}
	return headers
}
