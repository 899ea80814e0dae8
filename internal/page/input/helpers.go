package input

import (
	"cmp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

func begin(f page.Frame, pause int64, subject *page.Element, clicks bool) page.Call[begun] {
	return page.In[begun](f, "begin", pause, subject, cmp.Or(subject, new(page.Element)).Era, clicks)
}

func finish(f page.Frame, pause, limit int64, bystander bool, heard *page.Heard) page.Call[finished] {
	return page.In[finished](f, "finish", pause, limit, bystander, heard).WithNodes()
}

func awaitStir(f page.Frame, limit int64) page.Call[page.None] {
	return page.In[page.None](f, "awaitStir", limit)
}

func firstPaint(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "firstPaint") }
func delay(f page.Frame, time int64) page.Call[page.None] {
	return page.In[page.None](f, "delay", time)
}
func nextFrame(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "nextFrame") }
func awaitCommit(f page.Frame) page.Call[commit]  { return page.In[commit](f, "awaitCommit") }
func endCommit(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "endCommit") }

func watch(f page.Frame, types []string) page.Call[page.None] {
	return page.In[page.None](f, "watch", types)
}

func fateOf(f page.Frame, event string) page.Call[string] { return page.In[string](f, "fateOf", event) }

func prepareClick(e page.Element, misses int) page.Call[spot] {
	return page.On[spot](e, "prepareClick", misses)
}

func aimAt(e page.Element, purpose string) page.Call[spot] { return page.On[spot](e, "aim", purpose) }

func throughFrame(e page.Element, x, y float64, tries int) page.Call[spot] {
	return page.On[spot](e, "throughFrame", x, y, tries)
}

func awaitLanding(f page.Frame) page.Call[landing]  { return page.In[landing](f, "awaitLanding") }
func endGuard(f page.Frame) page.Call[page.None]    { return page.In[page.None](f, "endGuard") }
func guardMenu(f page.Frame) page.Call[page.None]   { return page.In[page.None](f, "guardMenu") }
func menuWasOffered(f page.Frame) page.Call[bool]   { return page.In[bool](f, "menuWasOffered") }
func whereabouts(e page.Element) page.Call[string]  { return page.On[string](e, "whereabouts") }
func restingPlace(e page.Element) page.Call[string] { return page.On[string](e, "restingPlace") }

func noteNeighbour(e page.Element, from page.Element) page.Call[page.None] {
	return page.On[page.None](e, "noteNeighbour", from)
}

func overshoot(e page.Element) page.Call[page.Point] { return page.On[page.Point](e, "overshoot") }

func watchDrop(f page.Frame, own bool) page.Call[page.None] {
	return page.In[page.None](f, "watchDrop", own)
}

func dropChangedPage(f page.Frame) page.Call[bool] { return page.In[bool](f, "dropChangedPage") }

func scrollFrom(e page.Element, direction string, amount int) page.Call[effect.Position] {
	return page.On[effect.Position](e, "scrollFrom", direction, amount)
}

func scrollPage(f page.Frame, direction string, amount int) page.Call[effect.Position] {
	return page.In[effect.Position](f, "scrollPage", direction, amount)
}

func watchWheel(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "watchWheel") }

func afterWheel(f page.Frame) page.Call[effect.Position] {
	return page.In[effect.Position](f, "afterWheel")
}

func focusIn(f page.Frame, root *page.Element) page.Call[[]page.Node] {
	return page.In[[]page.Node](f, "focusIn", root).WithNodes()
}

// ReadFocused is the helper that forms share.
func ReadFocused(e page.Element) page.Call[Field] {
	return page.On[Field](e, "readFocused")
}

func pasteIn(e page.Element, content desktop.Content) page.Call[pasted] {
	return page.On[pasted](e, "pasteIn", content)
}

func copySelection(e page.Element, edit string) page.Call[desktop.Content] {
	return page.On[desktop.Content](e, "copySelection", edit)
}

func blurIfScriptless(e page.Element) page.Call[page.None] {
	return page.On[page.None](e, "blurIfScriptless")
}

// EndWatch ends whatever a helper has begun to watch for or hold back in a frame.
func EndWatch(f page.Frame) { watch(f, []string{}).Post() }
