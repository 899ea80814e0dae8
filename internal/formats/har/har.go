// Package har is the HTTP Archive format, version 1.2, as far as we write and read it.
package har

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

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
	HeadersSize int    `json:"headersSize"`
	BodySize    int    `json:"bodySize"`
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
}

// Response is what came back. Its status is under 100 if nothing did.
type Response struct {
	Status     int    `json:"status"`
	StatusText string `json:"statusText"`
	Message
	Content     Content `json:"content"`
	RedirectURL string  `json:"redirectURL"`
	Failure     string  `json:"_error,omitempty"`
}

// Content is a response's body.
type Content struct {
	Size     int    `json:"size"`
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
	Opcode int     `json:"opcode"`
	Data   string  `json:"data"`
}

// SetBody saves a body in the content.
func (c *Content) SetBody(body []byte) {
	if c.Size, c.Text = len(body), new(string(body)); !utf8.Valid(body) {
		c.Text, c.Encoding = new(base64.StdEncoding.EncodeToString(body)), "base64"
	}
}

// Body returns what Text holds.
func (c *Content) Body() ([]byte, error) {
	switch {
	case c.Text == nil:
		return nil, nil
	case c.Encoding == "base64":
		return base64.StdEncoding.DecodeString(*c.Text)
	}
	return []byte(*c.Text), nil
}

// Read returns an archive's entries.
func Read(r io.Reader) ([]Entry, error) {
	var f File
	if err := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop))).Decode(&f); err != nil {
		return nil, err
	} else if f.Log.Entries == nil {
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
