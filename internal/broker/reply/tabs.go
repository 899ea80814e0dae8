package reply

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// How much of a page's own words a reply repeats.
const maxTitle, maxURL, maxDialog = 100, 300, 500

func address(url string) string { return secret.CutAddress(url, maxURL) }

// Handle is a tab's number, which a model knows as t1.
type Handle int

func (h Handle) String() string { return "t" + strconv.Itoa(int(h)) }

// Handles are several tabs.
type Handles []Handle

func (handles Handles) String() string { return join(handles, ", ") }

func join[T fmt.Stringer](items []T, separator string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = item.String()
	}
	return strings.Join(words, separator)
}

// Place is where a tab is.
type Place struct {
	Tab        Handle
	URL, Title string
}

func (p Place) String() string { return fmt.Sprint(p.Tab, " ", p.where()) }

func (p Place) where() string {
	where := address(p.URL)
	// A page with no title of its own is given its address as one.
	if p.Title != "" && p.Title != p.URL && !strings.HasSuffix(strings.TrimSuffix(p.URL, "/"), "//"+strings.TrimSuffix(p.Title, "/")) {
		where = text.Quote(p.Title, maxTitle) + " " + where
	}
	return cmp.Or(where, "(loading)")
}

// Arrived is the end of a navigation.
type Arrived struct {
	Place
	// Status is the HTTP status, if there was one.
	Status int
	// Download says that the address was a file's, and Place is not set.
	Download bool
	PDF      bool
	// Asked is the address that the call gave, which need not be said back.
	Asked string
	// Unnamed leaves the tab out, as any reading does. It is the current one, or one that the agent has named.
	Unnamed bool
}

func (a Arrived) String() string {
	place := a.where()
	if titled, ok := strings.CutSuffix(place, `" `+address(a.Asked)); ok && a.URL == a.Asked {
		place = titled + `"`
	}
	if !a.Unnamed {
		place = fmt.Sprint(a.Tab, " ", place)
	}
	switch {
	case a.Download:
		return "That is a file to download, so the tab stays where it was."
	case a.Status >= 400:
		return fmt.Sprintf("%s [HTTP %d]", place, a.Status)
	case a.PDF:
		return place + " [a PDF; read_page reads it]"
	}
	return place
}

// Selected is the tab that later actions use.
func Selected(p Place) Line { return linef("Selected %v", p) }

// Closed is a tab that an action closed.
func Closed(tab Handle) Line { return linef("Closed %v.", tab) }

// IdentityContext starts the name of an isolated context that was filled from an identity.
const IdentityContext = "identity:"

// Tab is one line of [Tabs].
type Tab struct {
	Place
	Opener Handle
	// Context names its isolated context.
	Context                         string
	Dialog, Crashed, Selected, Lent bool
}

func (t Tab) String() string {
	line := t.Place.String()
	mark := func(applies bool, words string) {
		if applies {
			line += " [" + words + "]"
		}
	}
	mark(t.Opener != 0, "popup of "+t.Opener.String())
	identity, isIdentity := strings.CutPrefix(t.Context, IdentityContext)
	mark(isIdentity, "identity "+text.Quote(identity, maxTitle))
	mark(t.Context != "" && !isIdentity, "isolatedContext "+text.Quote(t.Context, maxTitle))
	mark(t.Lent, "lent by the person")
	mark(t.Dialog, "dialog open")
	mark(t.Crashed, "crashed")
	mark(t.Selected, "selected")
	return line
}

// Tabs are a session's.
type Tabs []Tab

func (tabs Tabs) String() string {
	return cmp.Or(join(tabs, "\n"), "You have no tabs. Open one with navigate_page.")
}

// Dialog is one that is open.
type Dialog struct {
	Tab                        Handle
	Type, Message, DefaultText string
}

func (d Dialog) String() string {
	description := fmt.Sprintf("%v has a dialog open: %s %s", d.Tab, d.Type, text.Quote(d.Message, maxDialog))
	if d.DefaultText != "" {
		description += ", offering " + text.Quote(d.DefaultText, maxTitle)
	}
	return description
}

// Download is a file that a tab has downloaded, or is downloading. It is an event too.
type Download struct {
	Name, Path      string
	Received, Total int64
	Running, Failed bool
}

func (d Download) String() string {
	switch name := text.Quote(d.Name, maxTitle); {
	case d.Failed:
		return fmt.Sprintf("The download of %s failed or was cancelled", name)
	case d.Running && d.Total > 0:
		return fmt.Sprintf("Downloading %s: %d of %d bytes", name, d.Received, d.Total)
	case d.Running:
		return fmt.Sprintf("Downloading %s: %d bytes", name, d.Received)
	default:
		return fmt.Sprintf("Downloaded %s, %d bytes, to %s", name, d.Received, text.Quote(d.Path, maxURL*4))
	}
}

// Downloads are a session's.
type Downloads []Download

func (d Downloads) String() string { return cmp.Or(join(d, "\n"), "You have no downloads.") }

// PersonDone is the person's word that they did what was asked.
const PersonDone Line = "The person says it is done."
