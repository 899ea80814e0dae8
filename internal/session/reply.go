package session

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/budget"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

const (
	// maxLines stays under the 2,000 at which OpenCode cuts a result.
	maxLines = 1800
	// requestTag is room for the request ID that the broker adds to an error.
	requestTag = 24
	// maxRests is how many cut outputs can be continued, besides those of the last call.
	maxRests = 4

	// These mark the lines that are the page's, so that none can pass for ours.
	quoteStart, quoteEnd = "<page>", "</page>"
)

// reply is what a call will say.
type reply struct {
	parts  []part
	images []ipc.Image
}

// part is a step's output, or lines of our own.
type part struct {
	label string // before its first line
	text  string
	handler
	// from is where in which rest the text starts, if it was continued.
	from cursor
}

func (r *reply) say(lines ...string) {
	if said := strings.Join(lines, "\n"); said != "" {
		r.parts = append(r.parts, part{text: said})
	}
}

// report adds a step's output to the reply.
func (c *call) report(step int, body string) {
	p := part{text: body, handler: handlerOf(c.Action)}
	if p.from, _ = parseCursor(c.Args.String("cursor")); p.from.rest != 0 {
		p.quoted = c.s.rest(p.from.rest).quoted
	} else if p.quoted {
		p.text = quoteEnds.ReplaceAllString(text.Lines(body), "<\\$1")
	}
	if len(c.Steps) > 1 {
		p.label = fmt.Sprintf("%d. ", step+1)
	}
	c.reply.parts = append(c.reply.parts, p)
}

var quoteEnds = regexp.MustCompile(`(?i)<(/\s*page)`)

// wrap returns a part's text, or the start of it, as the reply shows it.
func (p part) wrap(shown string) string {
	if p.quoted {
		return p.label + quoteStart + "\n" + shown + "\n" + quoteEnd
	}
	return p.label + shown
}

// respond fits the reply to the budget. Short parts stay whole, and long ones share what is left.
func (c *call) respond(failure *fault.Error) ipc.Response {
	room := budget.Size{Bytes: c.limits.MaxOutput, Lines: maxLines}
	if failure != nil {
		failure = &fault.Error{Code: failure.Code, Message: text.Cut(failure.Message, room.Bytes/3), Hint: text.Cut(failure.Hint, room.Bytes/3)}
		room = room.Less(budget.Of(failure.Error())).Less(budget.Size{Bytes: requestTag})
	}
	sizes := make([]budget.Size, len(c.reply.parts))
	for i, p := range c.reply.parts {
		sizes[i] = budget.Of(p.wrap(p.text))
	}
	var shown []string
	for i, share := range budget.Share(room, sizes) {
		if p := c.reply.parts[i]; share == sizes[i] {
			shown = append(shown, p.wrap(p.text))
		} else {
			if share.Lines == sizes[i].Lines {
				share.Lines += 2 // it is short of bytes, not of lines
			}
			shown = append(shown, c.cut(p, share))
		}
	}
	reply := strings.Join(shown, "\n")
	if head, rest := budget.Cut(reply, room); rest != "" { // even the notes of what was cut do not fit
		reply = c.cut(part{text: head + rest}, room)
	}
	return ipc.Response{Error: failure, Text: reply, Images: c.reply.images}
}

// cut returns as much of a part as fits, and how to get the rest.
func (c *call) cut(p part, room budget.Size) string {
	if p.paged && p.from.rest == 0 {
		p.from.rest = c.s.keep(p, maxRests+len(c.Steps))
	}
	where := "."
	if !p.paged {
		path := c.s.outputPath("output", ".txt")
		if _, err := save(path, []byte(p.text+"\n")); err == nil {
			where = "; all of it is in " + path
		}
	}
	note := func(shown int) string {
		if p.paged {
			where = fmt.Sprintf(`; go on with {"cursor":"%v"}`, cursor{p.from.rest, p.from.offset + shown})
		}
		return fmt.Sprintf("\n[Cut, %d bytes short%s]", len(p.text)-shown, where)
	}
	// The two numbers in the note cannot be longer than in these together.
	longest := budget.Of(p.wrap("") + note(0) + strconv.Itoa(p.from.offset+len(p.text)))
	room = room.Less(longest)
	room.Lines = max(room.Lines, 1) // one long line has no others to give up for the note
	head, _ := budget.Cut(p.text, room)
	return p.wrap(strings.TrimSuffix(head, "\n")) + note(len(head))
}

// cursor is a place in an output that was cut.
type cursor struct{ rest, offset int }

func (c cursor) String() string { return fmt.Sprintf("c%d.%d", c.rest, c.offset) }

func parseCursor(s string) (c cursor, ok bool) {
	_, err := fmt.Sscanf(strings.TrimSpace(s), "c%d.%d", &c.rest, &c.offset)
	return c, err == nil && c.offset >= 0
}

// rests are the latest outputs that were cut, oldest first. Each has its number in from.
type rests []part

// keep numbers an output among the uids, which are never reused either.
func (s *Session) keep(p part, most int) int {
	p.from.rest = s.issue()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rests = append(slices.Delete(s.rests, 0, max(0, len(s.rests)-most+1)), p)
	return p.from.rest
}

func (s *Session) rest(number int) part {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.rests, func(p part) bool { return p.from.rest == number }); i >= 0 {
		return s.rests[i]
	}
	return part{}
}

// continued returns the rest of an output, without looking at the page again.
func (c *call) continued() (string, error) {
	at, ok := parseCursor(c.Args.String("cursor"))
	whole := c.s.rest(at.rest).text
	if !ok || at.offset >= len(whole) || !utf8.RuneStart(whole[at.offset]) {
		return "", fault.New(fault.InvalidArguments, "%s is not a cursor that still holds", text.Quote(c.Args.String("cursor"), 40)).
			Advise("Run the action again without it.")
	}
	return whole[at.offset:], nil
}
