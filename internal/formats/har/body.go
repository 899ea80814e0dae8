package har

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

const inBase64 = "base64"

func pack(body []byte) (text, encoding string) {
	if utf8.Valid(body) {
		return string(body), ""
	}
	return base64.StdEncoding.EncodeToString(body), inBase64
}

// SetBody saves a body in the content.
func (c *Content) SetBody(body []byte) {
	c.Size, c.Text = Number(len(body)), new("")
	*c.Text, c.Encoding = pack(body)
}

// SetText saves a body that a browser has decoded. One in another character set goes in base64, which no reader takes for UTF-8.
func (c *Content) SetText(text, contentType string) {
	body := Encode(text, contentType)
	if c.SetBody(body); string(body) != text {
		c.Text, c.Encoding = new(base64.StdEncoding.EncodeToString(body)), inBase64
	}
}

// Body returns the bytes that Text stands for, given the response's Content-Type.
func (c *Content) Body(contentType string) ([]byte, error) {
	switch {
	case c.Text == nil:
		return nil, nil
	case c.Encoding == inBase64:
		return base64.StdEncoding.DecodeString(*c.Text)
	}
	return Encode(*c.Text, contentType), nil
}

// SetBody saves a request's.
func (p *PostData) SetBody(body []byte) { p.Text, p.Encoding = pack(body) }

// Body returns what was sent, unless that is in File.
func (p *PostData) Body() ([]byte, error) {
	if p.Encoding == inBase64 {
		return base64.StdEncoding.DecodeString(p.Text)
	} else if p.Text != "" {
		return []byte(p.Text), nil
	}
	fields := make([]string, len(p.Params))
	for i, param := range p.Params {
		fields[i] = url.QueryEscape(param.Name) + "=" + url.QueryEscape(param.Value)
	}
	return []byte(strings.Join(fields, "&")), nil
}

// Encode puts a response's text back in the character set that it declares. Browsers and archives give it in UTF-8.
func Encode(text, contentType string) []byte {
	start := "é" // with which a text that declares nothing is taken for UTF-8
	if strings.Contains(contentType, "html") {
		start += text[:min(len(text), 1000)]
	}
	declared, name, _ := charset.DetermineEncoding([]byte(start), contentType)
	if name == "utf-8" || strings.HasPrefix(text, "\ufeff") {
		return []byte(text)
	}
	encoded, _ := encoding.ReplaceUnsupported(declared.NewEncoder()).Bytes([]byte(text)) // which takes any text
	return encoded
}

// Part is a field of a multipart form. One with a FileName has no Content if the browser did not read that file.
type Part struct {
	Name, FileName string
	Content        []byte
}

// Parts returns those of a body, or nil if it is no multipart form.
func Parts(body []byte, contentType string) (parts []Part) {
	kind, params, _ := mime.ParseMediaType(contentType)
	if kind != "multipart/form-data" {
		return nil
	}
	for form := multipart.NewReader(bytes.NewReader(body), params["boundary"]); ; {
		part, err := form.NextRawPart()
		if errors.Is(err, io.EOF) {
			return parts
		} else if err != nil {
			return nil
		}
		content, _ := io.ReadAll(part) // a failure comes again at the next part
		parts = append(parts, Part{part.FormName(), part.FileName(), content})
	}
}
