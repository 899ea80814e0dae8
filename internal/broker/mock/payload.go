package mock

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// payload is a request's body, less what differs from one sending to the next: a form's boundary, and the spaces and
// order in JSON.
type payload struct {
	// blank is the text without its credentials.
	text, blank string
	isJSON      bool
}

func payloadOf(body []byte, contentType string) *payload {
	p := &payload{text: string(body)}
	if parts := har.Parts(body, contentType); parts != nil {
		fields := make([]map[string]string, len(parts))
		for i, part := range parts {
			if fields[i] = map[string]string{part.Name: part.FileName}; part.FileName == "" {
				fields[i][part.Name] = string(part.Content)
			}
		}
		p.text, p.isJSON = text.Marshal(fields), true
	} else if json.Valid(body) {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // it is valid
		p.text, p.isJSON = text.Marshal(value), true
	}
	p.blank = secret.Blank(p.text)
	return p
}

// maskTag is what stands for a credential in a file that we have saved.
var maskTag = regexp.MustCompile(`\[(masked|secret):[\w-]+\]`)

// standsFor reports whether one that was recorded differs from another in nothing but tokens, and the credentials that are masked.
func (p *payload) standsFor(sent *payload) bool {
	pieces := maskTag.Split(p.blank, -1)
	if p.blank == sent.blank {
		return maskTag.MatchString(p.text) || slices.Equal(secret.Passwords(p.text), secret.Passwords(sent.text))
	} else if len(pieces) == 1 {
		return false
	}
	for i, piece := range pieces {
		pieces[i] = regexp.QuoteMeta(piece)
	}
	anyValue := `[^&]*`
	if p.isJSON {
		anyValue = `(?:[^"\\]|\\.)*`
	}
	fits, _ := regexp.MatchString("^"+strings.Join(pieces, anyValue)+"$", sent.blank) // what is no text fits nothing
	return fits
}
