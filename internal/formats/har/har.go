// Package har is the HTTP Archive format, version 1.2, as far as we write and read it.
package har

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is a whole archive.
type File struct {
	Log struct {
		Version string `json:"version"`
		Creator struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"creator"`
		Entries []Entry `json:"entries"`
	} `json:"log"`
}

// Entry is one exchange. Its times are in milliseconds.
type Entry struct {
	Started  string   `json:"startedDateTime"`
	Time     float64  `json:"time"`
	Request  Request  `json:"request"`
	Response Response `json:"response"`
	Cache    struct{} `json:"cache"`
	Timings  struct {
		Send    float64 `json:"send"`
		Wait    float64 `json:"wait"`
		Receive float64 `json:"receive"`
	} `json:"timings"`
	// These are Chrome's additions, and then ours.
	Type   string  `json:"_resourceType,omitempty"`
	Frames []Frame `json:"_webSocketMessages,omitempty"`
	Mocked bool    `json:"_mocked,omitzero"`
}

// Message is what a request and a response have in common. A size of -1 is unknown.
type Message struct {
	HTTPVersion string `json:"httpVersion"`
	Cookies     []Pair `json:"cookies"`
	Headers     []Pair `json:"headers"`
	HeadersSize Number `json:"headersSize"`
	BodySize    Number `json:"bodySize"`
}

// Number is a whole one, which some programs write as 200.0.
type Number = float64

// Header returns the first with a name, or "".
func (m Message) Header(name string) string {
	for _, h := range m.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value
		}
	}
	return ""
}

// Pair is a header, a cookie or a parameter.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Request is what was sent.
type Request struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Message
	Query    []Pair    `json:"queryString"`
	PostData *PostData `json:"postData,omitempty"`
}

// PostData is a request's body.
type PostData struct {
	MIMEType string `json:"mimeType"`
	Text     string `json:"text"`
	// Params stand for the text in some programs' files.
	Params []Pair `json:"params,omitempty"`
	// Encoding is our addition, for a body that is not UTF-8, and File is Playwright's, as in [Content].
	Encoding string `json:"_encoding,omitempty"`
	File     string `json:"_file,omitempty"`
}

// Response is what came back. Its status is under 100 if nothing did.
type Response struct {
	Status     Number `json:"status"`
	StatusText string `json:"statusText"`
	Message
	Content     Content `json:"content"`
	RedirectURL string  `json:"redirectURL"`
	Failure     string  `json:"_error,omitempty"`
}

// Content is a response's body.
type Content struct {
	Size     Number `json:"size"`
	MIMEType string `json:"mimeType"`
	// Text is nil if the body was not saved here.
	Text     *string `json:"text,omitempty"`
	Encoding string  `json:"encoding,omitempty"`
	// File is where Playwright has put it instead, beside the archive.
	File string `json:"_file,omitempty"`
}

// Frame is a WebSocket's message. Its time is in Unix seconds.
type Frame struct {
	Type   string  `json:"type"`
	Time   float64 `json:"time"`
	Opcode Number  `json:"opcode"`
	Data   string  `json:"data"`
}

// Read returns an archive's entries.
func Read(r io.Reader) ([]Entry, error) {
	var f File
	err := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop))).Decode(&f)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "its content"), wrong.Value)
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it stops being JSON at byte %d", broken.Offset)
	}
	switch {
	case err != nil:
		return nil, errors.New("it is empty, or cut short")
	case f.Log.Entries == nil:
		return nil, errors.New("it has no log.entries")
	}
	return f.Log.Entries, nil
}

// loose are the characters that a browser leaves in an address, and that the format's URIs may not have.
var loose = regexp.MustCompile("[\\[\\]{}|\\\\^`]")

// Strict returns an address as the format wants it, and without its fragment.
func Strict(address string) string {
	address, _, _ = strings.Cut(address, "#")
	scheme, rest, _ := strings.Cut(address, "://")
	host, path, _ := strings.Cut(rest, "/")
	return scheme + "://" + host + "/" + loose.ReplaceAllStringFunc(path, url.QueryEscape)
}
