package reply

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Event is something that happened to a session, in one line.
type Event interface{ String() string }

// Note is an event that is in words already, because it was stored or comes from outside the session. It outlasts the tabs.
type Note string

func (n Note) String() string { return string(n) }

// Moved is a tab that has navigated. Within a site, a plain address is given by its path, which navigate_page takes.
func Moved(from string, to Place) Line {
	where := to.where()
	if u, err := url.Parse(to.URL); err == nil && u.Host != "" && u.RawQuery+u.Fragment == "" && !strings.HasPrefix(u.Path, "//") {
		origin := u.Scheme + "://" + u.Host
		if title, ok := strings.CutSuffix(where, origin+u.EscapedPath()); ok && strings.HasPrefix(from, origin+"/") {
			where = title + u.EscapedPath()
		}
	}
	return linef("%v is now at %s", to.Tab, where)
}

// Popup is a tab that another has opened.
type Popup struct {
	Place
	Opener Handle
	// Closed says that it came and went between two replies.
	Closed bool
}

func (p Popup) String() string {
	if p.Closed {
		return fmt.Sprintf("%v opened popup %v, which closed again: %s", p.Opener, p.Tab, address(p.URL))
	}
	return fmt.Sprintf("%v opened popup %v: %s", p.Opener, p.Tab, p.where())
}

// PopupsRefused counts those that were closed at the tab limit.
type PopupsRefused int

func (n PopupsRefused) String() string {
	return fmt.Sprintf("Closed %d popup(s) that would have passed your tab limit.", int(n))
}

// popupFlood stands for more popups than are worth a line each.
type popupFlood struct {
	open            Handles
	closed, refused int
}

func (f popupFlood) String() string {
	var words []string
	if f.refused > 0 {
		words = append(words, PopupsRefused(f.refused).String())
	}
	if f.closed > 0 {
		words = append(words, fmt.Sprintf("%d popup(s) opened and closed again.", f.closed))
	}
	if f.open != nil {
		words = append(words, fmt.Sprintf("New popups: %v; list_pages shows them.", f.open))
	}
	return strings.Join(words, " ")
}

// mergePopups puts one event in the place of many about popups.
func mergePopups(events []Event) []Event {
	var flood popupFlood
	var others []Event
	for _, event := range events {
		switch e := event.(type) {
		case PopupsRefused:
			flood.refused += int(e)
		case Popup:
			if e.Closed {
				flood.closed++
			} else {
				flood.open = append(flood.open, e.Tab)
			}
		default:
			others = append(others, e)
		}
	}
	if len(events)-len(others) <= maxOfAKind && flood.refused <= maxOfAKind {
		return events
	}
	return append(others, flood)
}

// TabClosed is a tab that closed by itself, or at the person's hand.
func TabClosed(tab Handle) Line { return linef("%v closed.", tab) }

// Lent is a tab that the person has lent.
func Lent(p Place, selected bool) Line {
	how := `Pass "page":"` + p.Tab.String() + `" to use it.`
	if selected {
		how = "It is selected."
	}
	return linef("The person lent you %v. %s What they entered there is lost if you navigate it; close_page gives it back.", p, how)
}

// GaveBack is a lent tab that is the person's again. It is a result too.
type GaveBack Handle

func (g GaveBack) String() string {
	return Handle(g).String() + " went back to the person, still open."
}

// Reselected is the tab that took the place of a selected one that closed, or 0.
func Reselected(tab Handle) Line {
	if tab == 0 {
		return "No tab is selected."
	}
	return linef("%v is now selected.", tab)
}

// DialogOpened is a dialog that waits for an answer.
func DialogOpened(d Dialog) Line { return linef("%v. Answer it with handle_dialog.", d) }

// Crashed is a tab whose renderer has died.
func Crashed(tab Handle) Line { return linef("%v crashed.", tab) }

// Revived is a tab that had crashed, and has a new renderer.
func Revived(tab Handle) Line { return linef("%v had crashed.", tab) }

// Blocked is a request that the session's rules refused.
func Blocked(why *fault.Error) Line {
	return linef("A request was blocked (%s): %s", why.Code, why.Message)
}

// TabsLost says that every tab is gone. why is the start of a sentence.
func TabsLost(why string, tabs Handles) Line {
	return linef("%s, so your tabs are gone: %v.", why, tabs)
}

// BrokerReplaced says that the session goes on under a new broker.
const BrokerReplaced Line = "The broker was replaced. Your tabs are kept, but uids, emulation and earlier requests are gone."

// WorkerEnded says what went with a session's worker.
type WorkerEnded struct{ Trace, Screencast, Logpoints, Insights bool }

func (w WorkerEnded) String() string {
	var lost []string
	for i, was := range []bool{w.Trace, w.Screencast, w.Logpoints, w.Insights} {
		if was {
			lost = append(lost, []string{"trace", "screencast", "logpoints", "last trace's insights"}[i])
		}
	}
	if lost == nil {
		return ""
	}
	return "Your DevTools worker has ended, and with it your " + strings.Join(lost, " and ") + "."
}

// maxCopied is how much of a copied text a reply repeats.
const maxCopied = 2000

// Copied is what has gone to the session's clipboard, by media type.
type Copied map[string]string

func (c Copied) String() string {
	if c["text/plain"] == "" {
		return "Copied, with no plain text: " + text.Line(strings.Join(slices.Sorted(maps.Keys(c)), ", "), maxTitle)
	}
	return "Copied: " + text.Quote(c["text/plain"], maxCopied)
}

// Prompt names something for which a page has asked the person, and which was refused.
type Prompt string

var prompts = map[Prompt]string{
	"notifications": "to send notifications", "camera": "for the camera", "microphone": "for the microphone", "midi": "for MIDI devices",
	"storage-access": "for its cookies in a frame", "local-fonts": "for the installed fonts", "window-management": "to manage windows",
	"folder": "for a folder", "screen": "to record the screen", "share": "to share something", "device": "to connect to a device",
}

func (p Prompt) String() string {
	switch p {
	case "print":
		return "The page asked to print, and nothing was printed. save_pdf gives what it would print."
	case "passkey":
		return "The page asked for a passkey, and was refused. For one of the person's, use request_user. To test with a new one, use emulate's passkey."
	case "geolocation":
		return "The page asked for the location, and was refused. emulate's geolocation gives it one."
	}
	return "The page asked " + cmp.Or(prompts[p], "for a permission") + ", and was refused. If it needs that, use request_user: the person must do that step again."
}
