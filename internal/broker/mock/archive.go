package mock

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/writes"
)

// Archive is recorded answers. A request that was recorded several times gets them in turn, and then the last again.
type Archive struct {
	answers map[asked][]*recorded
	// hosts are those that it covers, each with its port.
	hosts map[string]bool
	// Usable counts them, and Bodiless the entries that were saved without their bodies.
	Usable, Bodiless int
}

type asked struct{ method, url string }

// askedFor leaves out the credentials of an address that has masked ones, which then stand for any.
func askedFor(method, url string) asked {
	if strings.Contains(url, "masked:") {
		url = secret.Blank(url)
	}
	return asked{method, har.Strict(url)}
}

// answersTo prefers those that were recorded at the very address.
func (a *Archive) answersTo(method, url string) []*recorded {
	if exact := a.answers[asked{method, har.Strict(url)}]; exact != nil {
		return exact
	}
	return a.answers[asked{method, har.Strict(secret.Blank(url))}]
}

type recorded struct {
	sent     *payload
	response cdp.Response
	used     bool
}

// notReplayed are the headers that describe the wire, would change what every session shares, or are set afresh.
var notReplayed = regexp.MustCompile(`^(?i)(content-(encoding|length)|transfer-encoding|set-cookie|clear-site-data|access-control-.*)$`)

// NewArchive takes a HAR's entries. attached returns a file that is beside that.
func NewArchive(entries []har.Entry, attached func(name string) ([]byte, error)) (*Archive, error) {
	a := &Archive{answers: map[asked][]*recorded{}, hosts: map[string]bool{}}
	for i, e := range entries {
		a.hosts[hostOf(e.Request.URL)] = true
		if status := e.Response.Status; status < http.StatusOK || status > 599 || e.Request.Method == http.MethodOptions {
			continue
		}
		r, err := recordedIn(e, attached)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		} else if r == nil {
			a.Bodiless++
			continue
		}
		key := askedFor(strings.ToUpper(e.Request.Method), e.Request.URL)
		a.answers[key] = append(a.answers[key], r)
		a.Usable++
	}
	return a, nil
}

// recordedIn returns nil for an entry that lacks one of its bodies.
func recordedIn(e har.Entry, attached func(name string) ([]byte, error)) (*recorded, error) {
	status, content, header := int(e.Response.Status), e.Response.Content, headerOf(e.Response)
	body, err := content.Body(header.Get("Content-Type"))
	if content.File != "" {
		body, err = attached(content.File)
	}
	redirects := status/100 == 3 && status != http.StatusNotModified
	lacksAnswer := body == nil && !redirects && (content.Size != 0 && status != http.StatusNoContent || status == http.StatusNotModified)
	if err != nil || lacksAnswer || e.Request.PostData == nil && e.Request.BodySize > 0 {
		return nil, err
	}
	r := &recorded{sent: new(payload), response: cdp.Response{Status: status, Header: header, Body: body}}
	if status == http.StatusNotModified { // the tab has no copy of its own
		r.response.Status = http.StatusOK
	}
	if posted := e.Request.PostData; posted != nil {
		if body, err = posted.Body(); posted.File != "" {
			body, err = attached(posted.File)
		}
		r.sent = payloadOf(body, cmp.Or(e.Request.Header("Content-Type"), posted.MIMEType))
	}
	return r, err
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Host
	}
	return ""
}

func headerOf(r har.Response) http.Header {
	header := http.Header{}
	for _, h := range r.Headers {
		for value := range strings.SplitSeq(h.Value, "\n") {
			if !notReplayed.MatchString(h.Name) && httpguts.ValidHeaderFieldName(h.Name) && httpguts.ValidHeaderFieldValue(value) {
				header.Add(h.Name, value)
			}
		}
	}
	if kind := cmp.Or(header.Get("Content-Type"), r.Content.MIMEType); kind != "" && httpguts.ValidHeaderFieldValue(kind) {
		header.Set("Content-Type", kind)
	}
	return header
}

// Rebase has what was recorded at one origin answer at another, and redirect there. It still answers at the first, which a body may name.
func (a *Archive) Rebase(from, to string) {
	move := func(address string) string {
		if rest, ok := text.CutOrigin(address, strings.TrimSuffix(from, "/")); ok {
			return strings.TrimSuffix(to, "/") + rest
		}
		return address
	}
	a.hosts[hostOf(to)] = a.hosts[hostOf(to)] || a.hosts[hostOf(from)]
	for key, answers := range maps.Clone(a.answers) {
		if moved := move(key.url); moved != key.url {
			a.answers[askedFor(key.method, moved)] = answers
		}
		for _, r := range answers {
			if location := r.response.Header.Get("Location"); location != "" {
				r.response.Header.Set("Location", move(location))
			}
		}
	}
}

func (a *Archive) has(method, url string) bool {
	return a.answersTo(method, url) != nil
}

// fitting returns the answers to requests with the same body, and of those any that had the same credentials.
func (a *Archive) fitting(request cdp.Request) []*recorded {
	all := slices.Clone(a.answersTo(request.Method, request.URL))
	if all == nil {
		return nil
	}
	sent := payloadOf(request.Body, request.Header.Get("Content-Type"))
	all = slices.DeleteFunc(all, func(r *recorded) bool { return !r.sent.standsFor(sent) })
	if same := slices.DeleteFunc(slices.Clone(all), func(r *recorded) bool { return r.sent.text != sent.text }); len(same) > 0 {
		return same
	}
	return all
}

// next returns the answer whose turn it is, or nil if there is none.
func (a *Archive) next(request cdp.Request) *cdp.Response {
	all := a.fitting(request)
	for i, r := range all {
		if !r.used || i == len(all)-1 {
			r.used = true
			return &r.response
		}
	}
	return nil
}

// guards reports whether a request that it lacks must be kept from the server, which the page takes to be mocked.
func (a *Archive) guards(request cdp.Request) bool {
	writes, _ := writes.Judge(writes.Request{
		Method: request.Method, URL: request.URL, ContentType: request.Header.Get("Content-Type"), Body: request.Body,
	})
	return writes && a.hosts[hostOf(request.URL)]
}
