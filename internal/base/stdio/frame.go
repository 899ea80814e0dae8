package stdio

import (
	"bufio"
	"errors"
	"fmt"
)

// The limits of one request.
const (
	maxRequest = 8 << 20
	maxNesting = 64
	// maxOutline has room for any sensible ID and method.
	maxOutline = 4 << 10
)

// frame is one line from the client, read in bounded memory whatever its size.
type frame struct {
	// data is the line, unless excess says which limit it broke.
	data   []byte
	excess string
	// outline is the line with every nested object and array emptied. It still
	// tells which request to refuse, wherever in the line the ID stood.
	outline []byte

	depth             int
	inString, escaped bool
}

// readFrame reads up to a newline. At the end of input it returns the rest and the error.
func readFrame(r *bufio.Reader) (*frame, error) {
	f := new(frame)
	for {
		chunk, err := r.ReadSlice('\n')
		for _, b := range chunk {
			f.scan(b)
		}
		if len(f.data)+len(chunk) > maxRequest {
			f.excess = fmt.Sprintf("is over %d MiB", maxRequest>>20)
		}
		if f.excess == "" {
			f.data = append(f.data, chunk...)
		} else {
			f.data = nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return f, err
		}
	}
}

func (f *frame) scan(b byte) {
	before := f.depth
	switch {
	case f.escaped:
		f.escaped = false
	case f.inString:
		f.escaped, f.inString = b == '\\', b != '"'
	case b == '"':
		f.inString = true
	case b == '{' || b == '[':
		if f.depth++; f.depth > maxNesting {
			f.excess = fmt.Sprintf("nests deeper than %d levels", maxNesting)
		}
	case b == '}' || b == ']':
		f.depth--
	case b == ' ' || b == '\t' || b == '\r' || b == '\n':
		return
	}
	if min(before, f.depth) <= 1 && len(f.outline) < maxOutline {
		f.outline = append(f.outline, b)
	}
}
