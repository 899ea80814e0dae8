package journal

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxAddress is how much of an address a line repeats.
const maxAddress = 200

// verbs word the actions whose names would not do. An agent's are orders, since a row must not say that one worked.
var verbs = map[string]string{
	"": "Make a call that names no action", "navigate_page": "Go to", "new_page": "Open a tab at", "close_page": "Close the tab",
	"evaluate_script": "Run a script", "script": "Connect a script", "request_user": "Ask the person", "handle_dialog": "Answer a dialog",
	"type_text": "Type in", "paste": "Paste in", "press_key": "Press", "upload_file": "Upload to", "read_page": "Read the page",
	"take_snapshot": "Look at the page", "take_screenshot": "Take a screenshot", "fill_form": "Fill",

	Paused: "The person paused the session", Resumed: "The person resumed the session",
	TookOver: "The person took over", HandedBack: "The person handed back",
	Lent: "The person lent a tab", Reclaimed: "The person took back their tab", ClosedTab: "The person closed a tab",
	Released: "The person released the session", Did: "The person did what was asked:", Declined: "The person declined",
	Pointed: "The person pointed at", Allowed: "The person allowed", AllowedHost: "The person allowed, for the session, all writes to",

	Sent: "The page, between steps", Popup: "The page opened a popup",
	Ended: "The session ended", Crashed: "The broker ended suddenly. If a step was under way, it is missing", Gap: "Steps are missing here:",
}

// Row is a record in words, for a person.
type Row struct {
	Time time.Time `json:"time"`
	By   Actor     `json:"by"`
	// Text says what was done, and to what. Place is the page.
	Text  string `json:"text"`
	Place string `json:"place,omitempty"`
	// Lines say what came of it.
	Lines   []Line `json:"lines,omitempty"`
	Failed  bool   `json:"failed,omitzero"`
	Writes  bool   `json:"writes,omitzero"`
	Picture string `json:"picture,omitempty"`
	Image   []byte `json:"image,omitempty"`
}

// Line is one thing that came of a step.
type Line struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitzero"`
	// Write says that it is a request, and no minor one.
	Write bool `json:"write,omitzero"`
}

// Row words the record.
func (r Record) Row() Row {
	row := Row{Time: r.Time, By: r.By, Text: r.words(), Failed: r.Failed(), Picture: r.Picture, Image: r.Image}
	if !r.navigates() {
		row.Place = r.place()
	}
	if r.Outcome != OK && r.By == Agent {
		row.Lines = []Line{{Text: strings.TrimSuffix(r.Outcome+": "+r.Error, ": "), Failed: true}}
	}
	for _, w := range r.Sent {
		line := Line{Text: w.Line(r.URL), Failed: w.Failed() && !w.Minor, Write: !w.Minor}
		if w.Minor {
			line.Text += " (a beacon, or analytics)"
		}
		row.Lines, row.Writes = append(row.Lines, line), row.Writes || line.Write
	}
	for _, problem := range r.Problems {
		row.Lines = append(row.Lines, Line{Text: problem, Failed: true})
	}
	for _, note := range r.Notes {
		row.Lines = append(row.Lines, Line{Text: note})
	}
	return row
}

func (r Record) navigates() bool { return r.Action == "navigate_page" || r.Action == "new_page" }

func (r Record) words() string {
	verb, known := verbs[r.Action]
	if !known {
		verb = strings.ToUpper(r.Action[:1]) + strings.ReplaceAll(r.Action[1:], "_", " ")
	}
	var elements []string
	for _, e := range r.Elements {
		elements = append(elements, e.String())
	}
	what, detail := strings.Join(elements, ", "), r.Detail
	if r.navigates() {
		what = r.place()
	}
	if detail != "" && r.By == Agent && r.Action != "press_key" {
		detail = "(" + detail + ")"
	}
	return strings.Join(strings.Fields(verb+" "+what+" "+detail), " ")
}

func (r Record) place() string {
	address := text.Cut(strings.TrimPrefix(strings.TrimPrefix(r.URL, "https://"), "http://"), maxAddress)
	if r.Title == "" || strings.Contains(r.URL, r.Title) && strings.Contains(r.Title, r.Host()) { // a page with no title is given its address
		return address
	}
	return r.Title + " · " + address
}

func (e Element) String() string {
	words := e.Role
	if e.Name != "" {
		words = strings.TrimSpace(words + " “" + e.Name + "”")
	}
	words = cmp.Or(words, "an element")
	if e.Within != "" {
		words += " in “" + e.Within + "”"
	}
	switch {
	case e.Value == nil:
		return words
	case *e.Value == Hidden:
		return words + ": " + Hidden
	}
	return words + ": “" + *e.Value + "”"
}

// Line says what became of the request. One to the origin of a page is named by its path.
func (w Write) Line(page string) string {
	request := w.Name(page)
	if w.More > 0 {
		request += fmt.Sprintf(" ×%d", w.More+1)
	}
	switch {
	case w.Refusal != "":
		return "Not sent (WRITE_DENIED): " + request + ", since " + w.Refusal
	case w.Held:
		return "Not sent yet: " + request + " waits for the person"
	case w.Unsent:
		return "Not sent: " + request + " [" + w.Failure + "]"
	case w.Method == Socket:
		return "Allowed: " + request + ". It was refused meanwhile, so the page must connect again"
	}
	outcome := cmp.Or(w.Failure, "pending")
	if w.Status != 0 {
		outcome = strconv.Itoa(w.Status)
	} else if w.Unseen {
		outcome = "no answer seen"
	}
	if w.Mocked {
		outcome += ", mocked"
	}
	if w.Sequel {
		return "Sent earlier: " + request + " [" + outcome + "]"
	}
	return "Sent: " + request + " [" + outcome + "]"
}

// Name is the request's method and address.
func (w Write) Name(page string) string {
	address := w.URL
	if u, err := url.Parse(page); err == nil && u.Host != "" {
		if rest, ok := strings.CutPrefix(address, u.Scheme+"://"+u.Host+"/"); ok && !strings.HasPrefix(rest, "/") {
			address = "/" + rest
		}
	}
	name := text.Line(w.Method, 20) + " " + text.Line(address, maxAddress)
	if w.Mutations != "" {
		name += " (" + text.Line(w.Mutations, 80) + ")"
	}
	return name
}

// Name is what a person calls the session.
func (s Summary) Name() string {
	if s.Title == "" && s.Client != "" && s.Project != "" {
		return s.Client + " in " + path.Base(s.Project)
	}
	return cmp.Or(s.Title, s.ID)
}
