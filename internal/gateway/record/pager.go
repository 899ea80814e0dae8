package record

import (
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// pager is given all of a diff's files in order, and keeps those of one part.
type pager struct {
	diff *Diff
	// digest tells a cursor of this diff from one of another.
	digest string
	// skip is the number of files before the part, and offset where in the next it begins.
	skip, offset int
	seen, room   int
}

func newPager(digest string, q Query) (*pager, error) {
	const envelope = 300 // the reply's other fields
	p := &pager{diff: &Diff{Files: []FileChange{}}, digest: digest, room: q.Tokens - envelope}
	if _, err := fmt.Sscanf(q.Cursor, digest+".%d.%d", &p.skip, &p.offset); q.Cursor != "" && (err != nil || p.skip < 0 || p.offset < 0) {
		return nil, problem.New(problem.InvalidArguments, "the cursor is another diff's, or the files have changed since; begin again without one")
	}
	return p, nil
}

// wants reports whether the next file's patch is needed.
func (p *pager) wants() bool { return p.seen >= p.skip && p.diff.Cursor == "" }

func (p *pager) omit(file FileChange, why string) {
	file.Omitted = why
	p.add(file, "")
}

// add splits a patch only if no part could hold all of it.
func (p *pager) add(file FileChange, patch string) {
	defer func() { p.seen++ }()
	if !p.wants() {
		if p.diff.Cursor != "" {
			p.diff.More++
		}
		return
	}
	start := min(p.offset, len(patch))
	patch, p.offset = patch[start:], 0
	_, p.room = fitting(text.Marshal(file), p.room)
	n, left := fitting(patch, p.room)
	if left < 0 && len(p.diff.Files) > 0 {
		p.diff.Cursor, p.diff.More = fmt.Sprintf("%s.%d.0", p.digest, p.seen), 1
		return
	}
	if n < len(patch) {
		if end := strings.LastIndexByte(patch[:n], '\n'); end > n/2 {
			n = end + 1
		}
		file.Omitted, p.diff.Cursor = "the rest is in the next part", fmt.Sprintf("%s.%d.%d", p.digest, p.seen, start+n)
	}
	p.diff.Files, p.diff.Text, p.room = append(p.diff.Files, file), p.diff.Text+patch[:n], left
}

// fitting returns how many bytes of s fit in so many tokens once they are JSON, and the
// tokens left, which are negative if that is not all. No byte is more than a token, and
// lower-case letters and spaces pair up.
func fitting(s string, tokens int) (n, left int) {
	const whole = 10
	left = tokens * whole
	for i, r := range s {
		switch {
		case r == ' ' || r >= 'a' && r <= 'z':
			left -= 6
		case r == '\n' || r == '\t' || r == '\r' || r == '"' || r == '\\':
			left -= 2 * whole
		case r < ' ' || r == '\u2028' || r == '\u2029':
			left -= len(`\u0000`) * whole
		default:
			left -= len(string(r)) * whole
		}
		if left < 0 {
			return i, -1
		}
	}
	return len(s), left / whole
}
