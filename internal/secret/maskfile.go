package secret

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// Copy writes one of the worker's files, which may be huge, with the values hidden. Its name says what kind it is.
func (m *Mask) Copy(to io.Writer, from io.Reader, name string) error {
	switch {
	case m.Empty() || strings.HasSuffix(name, ".mp4") || strings.HasSuffix(name, ".webm"):
		_, err := io.Copy(to, from)
		return err
	case strings.HasSuffix(name, ".html"):
		page, err := io.ReadAll(from)
		if err == nil {
			_, err = io.WriteString(to, m.Hide(string(page)))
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
func (m *Mask) copyJSON(to io.Writer, from io.Reader) error {
	r, w := bufio.NewReader(from), bufio.NewWriter(to)
	var piece strings.Builder
	for inString := false; ; {
		part, err := r.ReadString('"')
		piece.WriteString(part)
		body := strings.TrimSuffix(part, `"`)
		if escaped := (len(body)-len(strings.TrimRight(body, `\`)))%2 == 1; escaped && err == nil {
			continue
		}
		if part = piece.String(); inString && err == nil {
			part = m.hideInString(part)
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

// hideInString takes and returns a JSON string less its first quote. What looks like a value may be half of an escape.
func (m *Mask) hideInString(rest string) string {
	var text string
	if hidden := m.Hide(rest); hidden == rest || json.Unmarshal([]byte(`"`+rest), &text) != nil {
		return hidden
	}
	quoted, _ := json.Marshal(m.Hide(text)) // a string
	return string(quoted[1:])
}
