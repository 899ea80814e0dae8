// Package reply words what a model is told: each action's result, and the events that
// happened meanwhile, fitted to a budget.
//
// Results and events are plain data until they come here. A page's own words are always
// quoted or marked, so that none can pass for ours. The package never speaks to the browser.
package reply

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

const (
	// maxLines stays under the 2,000 at which OpenCode cuts a result.
	maxLines = 1800
	// requestTag is room for the request ID that the broker adds to an error.
	requestTag = 24

	// These mark the lines that are the page's.
	quoteStart, quoteEnd = "<page>", "</page>"
)

// Result is what came of an action. Its String is all of it, uncut.
type Result interface{ String() string }

// Line is a result or an event that is only words: nothing looks into it, or cuts it in a way of its own.
type Line string

func (l Line) String() string { return string(l) }

func linef(format string, args ...any) Line { return Line(fmt.Sprintf(format, args...)) }

// Image is a picture for the model.
type Image = ipc.Image

// Reply is what one call will say.
type Reply struct {
	// Steps is how many actions the call has. Several are numbered.
	Steps int
	// Cursors keeps the long results that can be read on from where they were cut.
	Cursors *Cursors
	// Save keeps any other long result in a file, and returns its path.
	Save func(content string) (path string, err error)

	// Mask hides credentials, before anything is cut or kept.
	Mask secret.Masker

	parts  []part
	images []Image
	// numbered is the last number that a part has. A step may have several parts.
	numbered int
	// arrived is where the last step has said that its tab is, if it was a navigation.
	arrived Place
	// amiss and wasCut are for the response, which explains them.
	amiss, wasCut bool
}

// part is a step's result, or lines of our own.
type part struct {
	label string // before its first line
	text  string
	// quoted text has the page's own lines in it.
	quoted bool
	// paged text is continued with a cursor if it is cut.
	paged bool
	// from is where in which kept result the text starts, if it was continued.
	from cursor
	// list is set if the text is one, which gives up its oldest entries to fit.
	list *listing
}

// Add takes the result of a step, counted from 0.
func (r *Reply) Add(step int, result Result) {
	var p part
	arrived := r.arrived
	r.arrived, r.amiss = Place{}, r.amiss || isAmiss(result)
	switch result := result.(type) {
	case Continuation:
		p = result.part
	case Arrived:
		p.text, r.arrived = Masked(r.Mask, result), result.Place
	case Tree:
		p = part{text: Masked(r.Mask, Tree(result.without(arrived))), paged: true}
	case Acted:
		p = part{text: Masked(r.Mask, result), paged: result.Snapshot != ""}
	case Reading:
		p = r.content(result.Note, result.Content.without(arrived))
	case Table:
		if p.text = r.Mask.Text(result.summary()); result.Saved == "" {
			p = r.content(result.summary(), Article(result.CSV))
		}
	case Report, Message, Request:
		p = part{text: quote(Masked(r.Mask, result)), quoted: true}
	case interface{ listing() listing }:
		list := maskedListing(r.Mask, result)
		p = part{text: list.String(), quoted: true, list: &list}
	case Compared:
		if p.text = Masked(r.Mask, result); result.Image != nil {
			r.images = append(r.images, *result.Image)
		}
	case Screenshot:
		if p.text = Masked(r.Mask, result); result.Image != nil {
			r.images = append(r.images, *result.Image)
		}
	default:
		p.text = Masked(r.Mask, result)
	}
	if r.Steps > 1 && step >= r.numbered {
		p.label, r.numbered = fmt.Sprintf("%d. %s", step+1, p.label), step+1
	}
	r.parts = append(r.parts, p)
}

// content is the part for a page's own lines, under a note of ours that may be empty.
func (r *Reply) content(note string, lines Article) part {
	if note != "" {
		note = r.Mask.Text(note) + "\n"
	}
	return part{label: note, text: quote(Masked(r.Mask, lines)), paged: true, quoted: true}
}

// Tell adds what happened meanwhile.
func (r *Reply) Tell(events ...Event) {
	var lines []string
	for _, e := range mergePopups(events) {
		r.amiss = r.amiss || isAmiss(e)
		if line := Masked(r.Mask, e); line != "" {
			lines = append(lines, line)
		}
	}
	if lines != nil {
		r.parts = append(r.parts, part{text: strings.Join(lines, "\n")})
	}
}

var quoteEnds = regexp.MustCompile(`(?i)<(/\s*page)`)

// quote makes a page's lines safe to put between the marks.
func quote(lines string) string { return quoteEnds.ReplaceAllString(text.Lines(lines), "<\\$1") }

// wrap returns a part's text, or the start of it, as the reply shows it.
func (p part) wrap(shown string) string {
	if p.quoted {
		return p.label + quoteStart + "\n" + shown + "\n" + quoteEnd
	}
	return p.label + shown
}

// Fit ends the reply, with a failure if there is one, in at most so many bytes. Short parts
// stay whole, and long ones share what is left.
func (r *Reply) Fit(failure *fault.Error, bytes int) ipc.Response {
	room := size{bytes, maxLines}
	if failure != nil {
		failure = &fault.Error{Code: failure.Code, Message: text.Cut(r.Mask.Text(failure.Message), bytes/3), Hint: text.Cut(r.Mask.Text(failure.Hint), bytes/3)}
		room = room.less(sizeOf(failure.Error())).less(size{bytes: requestTag})
	}
	sizes := make([]size, len(r.parts))
	for i, p := range r.parts {
		sizes[i] = sizeOf(p.wrap(p.text))
	}
	var shown []string
	for i, share := range share(room, sizes) {
		p := r.parts[i]
		if share == sizes[i] {
			shown = append(shown, p.wrap(p.text))
			continue
		}
		if share.lines == sizes[i].lines {
			share.lines += 2 // it is short of bytes, not of lines
		}
		shown = append(shown, r.cut(p, share))
	}
	whole := strings.Join(shown, "\n")
	if _, rest := split(whole, room); rest != "" { // even the notes of what was cut do not fit
		whole = r.cut(part{text: whole}, room)
	}
	return ipc.Response{Error: failure, Text: whole, Images: r.images, Amiss: r.amiss, Cut: r.wasCut}
}

// cut returns as much of a part as fits, and how to get the rest.
func (r *Reply) cut(p part, room size) string {
	r.wasCut = true
	if p.list != nil {
		return p.wrap(p.list.newest(room.less(size{len(p.wrap("")), 2})))
	}
	if p.paged && p.from.number == 0 {
		p.from.number = r.Cursors.keep(p, r.Steps)
	}
	where := "."
	if !p.paged {
		if path, err := r.Save(p.text + "\n"); err == nil {
			where = "; all of it is in " + path
		}
	}
	note := func(shown int) string {
		if p.paged {
			where = fmt.Sprintf(`; go on with {"cursor":"%v"}`, cursor{p.from.number, p.from.offset + shown})
		}
		return fmt.Sprintf("\n[Cut, %d bytes short%s]", len(p.text)-shown, where)
	}
	// The two numbers in the note cannot be longer than in these together.
	room = room.less(sizeOf(p.wrap("") + note(0) + strconv.Itoa(p.from.offset+len(p.text))))
	room.lines = max(room.lines, 1) // one long line has no others to give up for the note
	head, _ := split(p.text, room)
	return p.wrap(strings.TrimSuffix(head, "\n")) + note(len(head))
}
