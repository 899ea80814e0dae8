package reply

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxBody is how much of a body is shown.
const maxBody = 10_000

// Requests are some of a tab's.
type Requests struct {
	List []capture.Request
	Page Page
	// Dropped counts the older ones that are no longer kept.
	Dropped int
	// MissedLoad says that the page's load had begun before it was watched.
	MissedLoad bool
}

func (r Requests) String() string { return r.listing().String() }

func (r Requests) listing() listing {
	l := newListing(r.Page, len(r.List), r.Dropped, "No requests found.")
	if r.MissedLoad {
		l.heading = append(l.heading, "[The start of this page's load was not seen. Reload it for all its requests.]")
	}
	for _, request := range r.List {
		l.add(requestLine(request), 1)
	}
	return l
}

func requestLine(r capture.Request) string {
	return fmt.Sprintf("reqid=%d %s %s [%s]", r.ID, r.Method, text.Line(r.URL, maxURL), status(r))
}

func status(r capture.Request) string {
	switch {
	case r.Status == 0:
		return cmp.Or(r.Failure, "pending")
	case !r.Broken():
		return strconv.Itoa(r.Status)
	}
	return fmt.Sprintf("%d, then %s", r.Status, r.Failure)
}

// Request is one in full.
type Request struct {
	capture.Request
	Sent, Received Body
	// ShowSecrets shows the headers that carry credentials.
	ShowSecrets bool
}

// Body is a request's or a response's: its content, where it was saved, or why it is missing.
type Body struct {
	Content []byte
	Saved   Saved
	Err     error
	// Unsaved says that it was to be saved, but is missing.
	Unsaved bool
}

func (r Request) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## Request %s\nStatus: %s", r.URL, status(r.Request))
	r.writeHeaders(&b, "Request", r.Headers)
	r.Sent.write(&b, "Request", "requestFilePath")
	r.writeHeaders(&b, "Response", r.ResponseHeaders)
	r.Received.write(&b, "Response", "responseFilePath")
	if r.Failure != "" {
		b.WriteString("\n### Request failed with\n" + r.Failure)
	}
	if r.Redirects != nil {
		b.WriteString("\n### Redirect chain")
	}
	for _, earlier := range r.Redirects {
		b.WriteString("\n" + requestLine(earlier))
	}
	return b.String()
}

func (r Request) writeHeaders(b *strings.Builder, side string, headers []capture.Header) {
	if headers != nil {
		fmt.Fprintf(b, "\n### %s Headers", side)
	}
	for _, h := range headers {
		if secret.Header(h.Name) && !r.ShowSecrets {
			h.Value = secret.Redacted
		}
		for value := range strings.SplitSeq(h.Value, "\n") {
			fmt.Fprintf(b, "\n- %s:%s", h.Name, value)
		}
	}
}

func (body Body) write(b *strings.Builder, side, pathArgument string) {
	if errors.Is(body.Err, capture.ErrNoBody) && !body.Unsaved {
		return
	}
	fmt.Fprintf(b, "\n### %s Body\n", side)
	switch {
	case body.Unsaved:
		fmt.Fprintf(b, "<not saved: %v>", body.Err)
	case body.Err != nil:
		fmt.Fprintf(b, "<not available: %v>", body.Err)
	case body.Saved != "":
		b.WriteString(body.Saved.String())
	case len(body.Content) == 0:
		b.WriteString("<empty>")
	case !utf8.Valid(body.Content):
		fmt.Fprintf(b, "<binary data, %d bytes; %s saves it>", len(body.Content), pathArgument)
	case len(body.Content) > maxBody:
		fmt.Fprintf(b, "%s <cut, of %d bytes; %s saves it all>", text.Cut(string(body.Content[:maxBody+1]), maxBody), len(body.Content), pathArgument)
	default:
		b.Write(body.Content)
	}
}
