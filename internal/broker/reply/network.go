package reply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

// How much of a body is shown, and of a frame.
const maxBody, maxFrame = 10_000, 2000

// maxCallers is how many of the calls that sent a request are shown.
const maxCallers = 4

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
	return fmt.Sprintf("reqid=%d %s %s [%s]", r.ID, r.Method, address(r.URL), status(r))
}

func status(r capture.Request) string {
	words := outcome(r)
	if r.Type == "websocket" && r.Finished && !r.Broken() {
		words += ", closed"
	}
	if r.Messages > 0 {
		words += fmt.Sprintf(", %d message(s)", r.Messages)
	}
	if r.Mocked {
		words += ", mocked"
	}
	return words
}

func outcome(r capture.Request) string {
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
	// SentSize is that of the body that the browser gave, before it was masked.
	SentSize int
	Frames   []capture.Packet
}

// Body is a request's or a response's: its content, where it was saved, or why it is missing.
type Body struct {
	Content []byte
	// Decoded says that the browser has put it into UTF-8.
	Decoded bool
	Saved   Saved
	Err     error
	// Unsaved says that it was to be saved, but is missing.
	Unsaved bool
}

func (r Request) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## Request %s\nStatus: %s", r.URL, status(r.Request))
	if len(r.Initiator) > 0 {
		b.WriteString("\n### Sent by" + stackLines(r.Initiator[:min(len(r.Initiator), maxCallers)], nil))
	}
	writeHeaders(&b, "Request", r.Headers)
	r.writeSent(&b)
	writeHeaders(&b, "Response", r.ResponseHeaders)
	r.Received.write(&b, "Response", "responseFilePath")
	r.writeFrames(&b)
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

// Unread counts the bytes of the files in its form that the browser sent from the disk, and never showed us.
func (r Request) Unread() int {
	length, _ := strconv.Atoi(capture.Lookup(r.Headers, "content-length"))
	return max(0, length-r.SentSize)
}

// writeSent shows a form with files by its fields.
func (r Request) writeSent(b *strings.Builder) {
	parts := har.Parts(r.Sent.Content, capture.Lookup(r.Headers, "content-type"))
	if !slices.ContainsFunc(parts, func(p har.Part) bool { return p.FileName != "" }) {
		r.Sent.write(b, "Request", "requestFilePath")
		if r.Sent.Saved != "" && r.Unread() > 0 {
			fmt.Fprintf(b, " It lacks the %d bytes that the browser sent from files.", r.Unread())
		}
		return
	}
	unread := len(slices.DeleteFunc(slices.Clone(parts), func(p har.Part) bool { return p.FileName == "" || len(p.Content) > 0 }))
	b.WriteString("\n### Request Body")
	for _, part := range parts {
		fmt.Fprintf(b, "\n- %s: ", text.Line(part.Name, maxTitle))
		switch size := cmp.Or(len(part.Content), r.Unread()); {
		case part.FileName == "":
			b.WriteString(text.Quote(string(part.Content), maxFrame))
		case size == 0 && capture.Lookup(r.Headers, "content-length") == "":
			fmt.Fprintf(b, "the file %s", text.Quote(part.FileName, maxTitle))
		case len(part.Content) == 0 && unread > 1:
			fmt.Fprintf(b, "the file %s, one of %d that have %d bytes in all", text.Quote(part.FileName, maxTitle), unread, size)
		default:
			fmt.Fprintf(b, "the file %s, %d bytes", text.Quote(part.FileName, maxTitle), size)
		}
	}
}

// writeFrames shows the newest that take no more room than a body.
func (r Request) writeFrames(b *strings.Builder) {
	var lines []string
	room := maxBody
	for _, f := range slices.Backward(r.Frames) {
		kind, data := map[bool]string{true: "sent", false: "received"}[f.Sent], text.Line(f.Data, maxFrame)
		if f.Event != "" {
			kind = "event " + text.Quote(f.Event, 60)
		}
		if f.Binary {
			kind += fmt.Sprintf(" %d bytes, in base64", f.Size)
		} else if f.Size > maxFrame {
			kind += fmt.Sprintf(" %d bytes", f.Size)
		}
		line := fmt.Sprintf("\n- +%.3fs %s: %s", f.Time.Sub(r.Started).Seconds(), kind, data)
		if room -= len(line); room < 0 {
			break
		}
		lines = append(lines, line)
	}
	if r.Messages > 0 {
		b.WriteString("\n### Messages")
	}
	if left := r.Messages - len(lines); left > 0 {
		fmt.Fprintf(b, "\n[%d earlier one(s) are not shown; save_har has those that are still kept.]", left)
	}
	slices.Reverse(lines)
	b.WriteString(strings.Join(lines, ""))
}

func writeHeaders(b *strings.Builder, side string, headers []capture.Header) {
	if headers != nil {
		fmt.Fprintf(b, "\n### %s Headers", side)
	}
	for _, h := range headers {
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

// Archived is a HAR file.
type Archived struct {
	Saved   Saved
	Entries int
	// Bodiless counts the entries that lack a body which there was, and Dropped the requests that were no longer kept.
	Bodiless, Dropped int
}

func (a Archived) String() string {
	words := fmt.Sprintf("%v\nIt has %d request(s).", a.Saved, a.Entries)
	if a.Bodiless > 0 {
		words += fmt.Sprintf(" %d of them lack a body, or a part of one, which had not finished or was not kept.", a.Bodiless)
	}
	if a.Dropped > 0 {
		words += fmt.Sprintf(" %d older one(s) had been dropped.", a.Dropped)
	}
	return words
}
