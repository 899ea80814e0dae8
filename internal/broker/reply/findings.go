package reply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// maxOfAKind is how many errors, failed requests or alerts a reply names.
const maxOfAKind = 3

// maxFinding is how much of a page's words one repeats.
const maxFinding = 400

// findingWords word each kind. In them, {it} stands for the element and {text} for the page's words.
var findingWords = [effect.Kinds]string{
	effect.Holds:          "{It} now holds {text}.",
	effect.HoldsSecret:    "{It} holds another value than the one given.",
	effect.Invalid:        "{It} is not valid: {text}",
	effect.Committed:      "The page changed a field as it was left: {text}",
	effect.Unread:         "{It} could not be read back, so check what it holds.",
	effect.NoOption:       "{It} holds the text, and no option was chosen.",
	effect.AtLimit:        "{It} is at a limit or past it, so the page may change it when it is left.",
	effect.HalfRange:      "{It} is one end of a range. Fill the other, which has the focus, or the page may drop both.",
	effect.Unechoed:       "The terminal got the text and does not show it, as at a password's prompt.",
	effect.Pictured:       "The terminal is drawn as a picture, so take a screenshot to see what came of that.",
	effect.NoField:        "No field had the focus, so only the page's own script can have taken it.",
	effect.KeyIgnored:     "The field did not take the character.",
	effect.NothingCopied:  "Nothing was copied: no text is selected, or it is a password.",
	effect.NothingToPaste: "Nothing was pasted: your clipboard holds only what you copy. The paste action takes any text.",
	effect.PressUnseen:    "The click was not seen to reach {it}.",
	effect.Slipped:        "{It} got the press and no click: it moved or was replaced before the button came up.",
	effect.NoMenu:         "The page has no menu of its own there.",
	effect.Unmoved:        "{It} is still where it was.",
	effect.DragIgnored:    "The page took the drop, and showed no change.",
	effect.Dropped:        "{It} asked for no files, so they were dropped on it.",
	effect.DropIgnored:    "{It} asked for no files, so they were dropped on it, and the page did nothing with them.",
	effect.Emptied:        "The page emptied {it} at once: it has either taken the files or refused them.",
	effect.Unaccepted:     "{It} asks for other kinds of file: {text}",
	effect.Alert:          "Alert: {text}",
	effect.FormRefused:    "The browser did not send the form: {text}",
}

// Findings are what the check of an action found. They are an event if the action failed.
type Findings []effect.Finding

// String has a line for each.
func (all Findings) String() string {
	var lines, alerts []string
	for _, f := range all {
		subject, object := f.UID, f.UID
		if f.UID == "" {
			subject, object = "The field", "the field"
		}
		line := strings.NewReplacer("{It}", subject, "{it}", object, "{text}", text.Quote(f.Text, maxFinding)).Replace(findingWords[f.Kind])
		if f.Kind == effect.Alert {
			alerts = append(alerts, line)
		} else {
			lines = append(lines, line)
		}
	}
	return strings.Join(append(lines, few(alerts, "take a snapshot")...), "\n")
}

// without leaves out the alerts that some lines of a snapshot show already.
func (all Findings) without(shown string) Findings {
	return slices.DeleteFunc(slices.Clone(all), func(f effect.Finding) bool {
		return f.Kind == effect.Alert && strings.Contains(shown, text.Quote(f.Text, maxFinding))
	})
}

// few cuts a list of lines short, and says where the rest are.
func few(lines []string, rest string) []string {
	if more := len(lines) - maxOfAKind; more > 0 {
		return append(lines[:maxOfAKind], fmt.Sprintf("and %d more; %s.", more, rest))
	}
	return lines
}

// Troubles are a page's uncaught errors and failed requests.
type Troubles struct {
	capture.Troubles
	// Tab is set if it is not the selected one.
	Tab Handle
	// Late says that they are not this action's.
	Late bool
}

func (t Troubles) String() string {
	var where string
	if t.Tab != 0 {
		where = " in " + t.Tab.String()
	}
	if t.Late {
		where += " since the last reply"
	}
	var errors, requests []string
	for _, m := range t.Errors {
		errors = append(errors, fmt.Sprintf("Error%s: msgid=%d %s", where, m.ID, text.Quote(m.Text, maxURL)))
	}
	for _, r := range t.Requests {
		requests = append(requests, fmt.Sprintf("Failed%s: %s", where, requestLine(r)))
	}
	return strings.Join(append(few(errors, "see list_console_messages"), few(requests, "see list_network_requests")...), "\n")
}

// Problems words them for the journal, which lists the requests that write by itself.
func (t Troubles) Problems() (lines []string) {
	for _, m := range t.Errors[:min(len(t.Errors), maxOfAKind)] {
		lines = append(lines, "The page threw: "+m.Text)
	}
	for _, r := range t.Requests {
		if !r.Writes() && len(lines) < 2*maxOfAKind {
			lines = append(lines, fmt.Sprintf("Failed [%s]: %s %s", status(r), r.Method, r.URL))
		}
	}
	return lines
}
