package secret

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
)

// Copy writes one of the worker's files, which may be huge, masked. Its name says what kind it is.
func (m Masker) Copy(to io.Writer, from io.Reader, name string) error {
	switch {
	case m.memory == nil || strings.HasSuffix(name, ".mp4") || strings.HasSuffix(name, ".webm"):
		_, err := io.Copy(to, from)
		return err
	case strings.HasSuffix(name, ".html"):
		page, err := io.ReadAll(from)
		if err == nil {
			_, err = io.WriteString(to, m.Received("text/html", string(page)))
		}
		return err
	case strings.HasSuffix(name, ".gz"):
		unpacked, err := gzip.NewReader(from)
		if err != nil {
			return err
		}
		packed := gzip.NewWriter(to)
		return errors.Join(m.copyJSON(packed, unpacked), packed.Close())
	}
	return m.copyJSON(to, from)
}

// copyJSON looks only in strings: a value of digits may well be in some number too.
func (m Masker) copyJSON(to io.Writer, from io.Reader) error {
	r, w := bufio.NewReader(from), bufio.NewWriter(to)
	var piece strings.Builder
	var last, beforeLast, between string // the latest two strings, and what followed them
	for inString := false; ; {
		part, err := r.ReadString('"')
		piece.WriteString(part)
		body := strings.TrimSuffix(part, `"`)
		if escaped := (len(body)-len(strings.TrimRight(body, `\`)))%2 == 1; escaped && err == nil {
			continue
		}
		if part = piece.String(); inString && err == nil {
			var name string
			if between == `:"` && last == `value"` { // as in a list of headers
				name = beforeLast
			} else if between == `:"` {
				name = last
			}
			last, beforeLast = part, last
			part = m.hideInString(strings.TrimSuffix(name, `"`), part)
		} else {
			between = strings.ReplaceAll(part, " ", "")
		}
		_, _ = w.WriteString(part) // Flush has its error
		piece.Reset()
		if inString = !inString; errors.Is(err, io.EOF) {
			return w.Flush()
		} else if err != nil {
			return err
		}
	}
}

// hideInString takes and returns a JSON string less its first quote.
func (m Masker) hideInString(name, rest string) string {
	text := unescape(strings.TrimSuffix(rest, `"`))
	hidden := m.Text(text)
	if Named(name) {
		hidden = m.Header(name, text)
	}
	if hidden == text {
		return rest
	}
	quoted, _ := json.Marshal(hidden) // a string
	return string(quoted[1:])
}

var pdfTitle = regexp.MustCompile(`/Title \(((?:[^()\\]|\\.)*)\)`)

// PDFTitle masks the title of a printed page, which is its address if it has no other. It keeps the title's length,
// by which a PDF finds what follows.
func (m Masker) PDFTitle(pdf []byte) []byte {
	if at := pdfTitle.FindSubmatchIndex(pdf[:min(len(pdf), 16<<10)]); at != nil {
		title := pdf[at[2]:at[3]]
		copy(title, m.Text(string(title))+strings.Repeat(" ", len(title)))
	}
	return pdf
}
