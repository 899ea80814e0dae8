package reply

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

// Tree is a snapshot, or a part of one.
type Tree string

func (t Tree) String() string { return string(t) }

// without leaves the page's own line out, if it would only repeat a place.
func (t Tree) without(said Place) string {
	first, rest, more := strings.Cut(string(t), "\n")
	if said.URL == "" || !strings.HasSuffix(first, " "+said.URL) {
		return string(t)
	}
	first = strings.TrimSuffix(strings.TrimSuffix(first, " "+said.URL), " "+text.Quote(said.Title, maxTitle))
	if more && strings.HasSuffix(first, "] page") {
		return strings.ReplaceAll("\n"+rest, "\n ", "\n")[1:]
	}
	return first + string(t[strings.IndexByte(string(t)+"\n", '\n'):])
}

// Diff is the lines in which a snapshot differs from the last.
func Diff(lines []string) Tree {
	return Tree(cmp.Or(strings.Join(lines, "\n"), "No change since the last snapshot."))
}

// NotFound is a search with no element to show. split says that the text is there, but in no one element.
func NotFound(sought string, split bool) Line {
	if split {
		return "That text runs across several elements. Find a part of it."
	}
	return linef("Nothing on the page holds %s.", text.Quote(sought, maxTitle))
}

// Appeared is a text that was waited for.
type Appeared struct {
	// In is what holds it, if one element does.
	In Tree
	// Hidden says that it is in the document, and not in what a person sees.
	Hidden bool
}

func (a Appeared) String() string {
	if a.Hidden {
		return "Found, though it is hidden."
	}
	return cmp.Or(a.In.String(), "Found.")
}

// Met is the end of a wait for something other than a text.
type Met struct{ Changes Changes }

func (m Met) String() string { return "It holds." + m.Changes.String() }

// SavedPDF is a tab's PDF file, which has no snapshot.
func SavedPDF(file Saved) Line {
	return linef("The tab shows a PDF, whose text read_page gives. %v", file)
}

// Reading is a page's content, and a line about what that lacks or where it is.
type Reading struct {
	Note    string
	Content Article
}

func (r Reading) String() string { return strings.TrimSpace(r.Note + "\n" + string(r.Content)) }

// without leaves the headline out, if it would only repeat a place's title.
func (a Article) without(said Place) Article {
	if len(said.Title) > maxTitle {
		return a
	}
	return Article(strings.TrimPrefix(string(a), "# "+said.Title+"\n\n"))
}

// AroundArticle says how many words of a page were left out as no part of its article.
func AroundArticle(words int) string {
	if words == 0 {
		return ""
	}
	return fmt.Sprintf(`Left out: about %d words around the article, such as menus and comments. "all":true gives them.`, words)
}

// UntriedText is a line about invisible texts that might fade in, if there are some.
func UntriedText(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("\nLeft out: %d invisible text(s), which may fade in when they are scrolled to.", count)
}

// Article is a page as Markdown.
type Article string

func (a Article) String() string { return string(a) }

// Table is the rows of one.
type Table struct {
	CSV string
	// Read counts the rows but for the headers. Total is how many the page says there are, or below 0.
	Read, Total int
	// Blanks counts the gaps between rows that were passed over.
	Blanks int
	// Waited is how long no rows came at its end, if the page might have been about to add some.
	Waited time.Duration
	// Stated says that the page gives Total, Estimated that it was worked out from a height, and Cut that the call wanted no more.
	Stated, Estimated, Cut bool
	Saved                  Saved
}

func (t Table) String() string { return t.summary() + "\n" + t.CSV }

// short reports whether rows are missing. An estimate is rough where they differ in height.
func (t Table) short() bool { return t.Total > t.Read && (!t.Estimated || t.Total > 2*t.Read) }

func (t Table) summary() string {
	var words string
	switch {
	case t.Cut && t.Total > t.Read && t.Estimated:
		words = fmt.Sprintf("Read the first %d of about %d rows.", t.Read, t.Total)
	case t.Cut && t.Total > t.Read:
		words = fmt.Sprintf("Read the first %d of %d rows.", t.Read, t.Total)
	case t.Cut:
		words = fmt.Sprintf("Read the first %d rows, and there are more.", t.Read)
	case t.short() && t.Estimated:
		words = fmt.Sprintf("Read %d rows. The list has room for about %d, but scrolling brought no more.", t.Read, t.Total)
	case t.short():
		words = fmt.Sprintf("Read %d of %d rows. Scrolling brought no more; the rest may be on other pages.", t.Read, t.Total)
	case t.Stated && t.Total >= 0 && t.Read > t.Total:
		words = fmt.Sprintf("Read %d rows, though the page said that it had %d.", t.Read, t.Total)
	case t.Total < 0:
		words = fmt.Sprintf("Read %d rows. The page does not say how many there are.", t.Read)
	case t.Blanks > 0:
		words = fmt.Sprintf("Read %d rows.", t.Read)
	default:
		words = fmt.Sprintf("Read %d of %[1]d rows.", t.Read)
	}
	if t.Waited > 0 && !t.short() {
		words += fmt.Sprintf(" No more came in %.0f s at its end.", t.Waited.Seconds())
	}
	if t.Blanks > 0 {
		words += fmt.Sprintf(" Passed over %d gap(s), which are blank rows or rows that did not load.", t.Blanks)
	}
	if t.Saved != "" {
		words += " " + t.Saved.String()
	}
	return words
}

// Value is what a script returned, on one line.
type Value string

func (v Value) String() string { return string(v) }

// Report is DevTools' own account of something, which quotes the page.
type Report string

func (r Report) String() string { return string(r) }

// Saved is the path of a file that was written.
type Saved string

func (s Saved) String() string { return "Saved to " + string(s) }

// Screenshot is a picture that is shown, saved, or both.
type Screenshot struct {
	Image *Image
	// Width and Height are those of the picture as it was taken.
	Width, Height int
	// Saved is the picture as it was taken. With Image, that was scaled down.
	Saved Saved
	// TooLarge says that it is saved because it cannot be shown.
	TooLarge bool
	// PixelsPerPoint is how many of its pixels make one of click_at's; 0 unless it is of the viewport.
	PixelsPerPoint float64
	// Shown is less than Whole, in CSS pixels, if it leaves something out.
	Shown, Whole float64
	Sideways     bool
	// Labels counts the uids that are drawn on it, if any were asked for.
	Labels *int
}

func (s Screenshot) String() string {
	var words string
	switch {
	case s.TooLarge:
		words = "The screenshot is too large to show. " + s.Saved.String()
	case s.Image == nil:
		words = s.Saved.String()
	case s.Saved != "":
		words = fmt.Sprintf("Screenshot, scaled down from %dx%d. In full: %v", s.Width, s.Height, s.Saved)
	default:
		words = fmt.Sprintf("Screenshot, %dx%d.", s.Width, s.Height)
	}
	if s.Labels != nil {
		words += fmt.Sprintf("\n%d control(s) are framed, each with its uid in the same colour.", *s.Labels)
	}
	if s.PixelsPerPoint != 0 && math.Abs(s.PixelsPerPoint-1) > 0.002 {
		words += fmt.Sprintf("\nFor click_at, divide its pixels by %.4g.", s.PixelsPerPoint)
	}
	if s.Shown < s.Whole {
		side := "height"
		if s.Sideways {
			side = "width"
		}
		words += fmt.Sprintf("\nIt is cut: it shows %.0f px of a %s of %.0f. Scroll for the rest, or make room with resize_page.", s.Shown, side, s.Whole)
	}
	return words
}

// Emulating is what a tab emulates now, and what it did before.
type Emulating struct {
	InForce, Before []emulate.Setting
	// ServiceWorker says that one makes requests for the page, past its network conditions.
	ServiceWorker bool
	// HeadersTo names the sites and hosts that get its extra headers. It is nil if there are no such headers.
	HeadersTo []string
}

func (e Emulating) String() string {
	var inForce, dropped []string
	for _, s := range e.InForce {
		inForce = append(inForce, s.Name+" "+text.Line(s.Value, maxURL))
	}
	for _, old := range e.Before {
		if !slices.ContainsFunc(e.InForce, func(s emulate.Setting) bool { return s.Name == old.Name }) {
			dropped = append(dropped, old.Name)
		}
	}
	words := "Emulating " + cmp.Or(strings.Join(inForce, "; "), "nothing") + "."
	if dropped != nil {
		words += " Dropped: " + strings.Join(dropped, ", ") + "."
	}
	if e.HeadersTo != nil {
		words += " The headers go only to the sites that you open in this tab, and to the user's headerHosts; so far: " +
			text.Line(cmp.Or(strings.Join(e.HeadersTo, ", "), "none"), maxURL) + "."
	}
	if e.ServiceWorker {
		words += " The page has a service worker, whose own requests still use the real network."
	}
	return words
}

// Resized is a viewport's new size.
func Resized(width, height int) Line { return linef("Resized to %dx%d.", width, height) }
