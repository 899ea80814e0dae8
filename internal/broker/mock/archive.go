package mock

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Archive is recorded answers. A request that was recorded several times gets them in turn, and then the last again.
type Archive struct {
	answers map[asked][]*recorded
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
	// blank is what was sent, less its credentials.
	sent, blank string
	response    cdp.Response
	used        bool
}

// notReplayed are the headers that describe the wire, would change what every session shares, or are set afresh.
var notReplayed = regexp.MustCompile(`^(?i)(content-(encoding|length)|transfer-encoding|set-cookie|clear-site-data|access-control-.*)$`)

// NewArchive takes a HAR's entries. attached returns a file that is beside that.
func NewArchive(entries []har.Entry, attached func(name string) ([]byte, error)) (*Archive, error) {
	a := &Archive{answers: map[asked][]*recorded{}}
	for i, e := range entries {
		status, content := e.Response.Status, e.Response.Content
		if status < http.StatusOK || status > 599 || e.Request.Method == http.MethodOptions {
			continue
		}
		body, err := content.Body()
		if content.File != "" {
			body, err = attached(content.File)
		}
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		redirects := status/100 == 3 && status != http.StatusNotModified
		if body == nil && !redirects && (content.Size != 0 && status != http.StatusNoContent || status == http.StatusNotModified) {
			a.Bodiless++
			continue
		}
		r := &recorded{response: cdp.Response{Status: status, Header: headerOf(e.Response), Body: body}}
		if status == http.StatusNotModified { // the tab has no copy of its own
			r.response.Status = http.StatusOK
		}
		if e.Request.PostData != nil {
			r.sent, r.blank = e.Request.PostData.Text, secret.Blank(e.Request.PostData.Text)
		}
		key := askedFor(strings.ToUpper(e.Request.Method), e.Request.URL)
		a.answers[key] = append(a.answers[key], r)
		a.Usable++
	}
	return a, nil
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

// next prefers the answers to a request with the same body, and then to one with the same credentials.
func (a *Archive) next(request cdp.Request) cdp.Response {
	all, body := a.answersTo(request.Method, request.URL), string(request.Body)
	blank := secret.Blank(body)
	for _, differs := range []func(*recorded) bool{
		func(r *recorded) bool { return r.blank != blank },
		func(r *recorded) bool { return r.sent != body },
	} {
		if same := slices.DeleteFunc(slices.Clone(all), differs); len(same) > 0 {
			all = same
		}
	}
	r := all[len(all)-1]
	if i := slices.IndexFunc(all, func(r *recorded) bool { return !r.used }); i >= 0 {
		r = all[i]
	}
	r.used = true
	return r.response
}
