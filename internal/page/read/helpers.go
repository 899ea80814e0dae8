package read

import (
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func prepareDocument(f page.Frame, heard page.Heard, scopes []page.Element) page.Call[page.Reading] {
	return page.In[page.Reading](f, "prepareDocument", heard, scopes).WithNodes()
}

func prepareSearch(f page.Frame, heard page.Heard, q Query, scopes []page.Element) page.Call[page.Reading] {
	return page.In[page.Reading](f, "prepareSearch", heard, q, scopes).WithNodes()
}

func prepareChanges(f page.Frame, heard page.Heard, blind bool) page.Call[page.Reading] {
	return page.In[page.Reading](f, "prepareChanges", heard, blind).WithNodes()
}

func revealDocument(f page.Frame) page.Call[revealed] {
	return page.In[revealed](f, "revealDocument").WithNodes()
}

func showFaded(f page.Frame) page.Call[Faded]      { return page.In[Faded](f, "showFaded") }
func hideFaded(f page.Frame) page.Call[page.None]  { return page.In[page.None](f, "hideFaded") }
func endReading(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "endReading") }
func isLarge(f page.Frame) page.Call[bool]         { return page.In[bool](f, "isLarge") }

func holdsText(f page.Frame, texts []string, seen bool) page.Call[bool] {
	return page.In[bool](f, "holdsText", texts, seen)
}

func isSelector(f page.Frame, selector string) page.Call[bool] {
	return page.In[bool](f, "isSelector", selector)
}

func matching(f page.Frame, selector string, unseenToo bool, scopes []page.Element) page.Call[[]page.Node] {
	return page.In[[]page.Node](f, "matching", selector, unseenToo, scopes).WithNodes()
}

func glance(e page.Element) page.Call[string]             { return page.On[string](e, "glance") }
func explanationOf(e page.Element) page.Call[explanation] { return page.On[explanation](e, "explain") }
func isSecret(e page.Element) page.Call[bool]             { return page.On[bool](e, "isSecret") }
func conditionOf(e page.Element) page.Call[Condition]     { return page.On[Condition](e, "conditionOf") }
func isTransparent(e page.Element) page.Call[bool]        { return page.On[bool](e, "isTransparent") }

func fetchText(f page.Frame, url string, limit int) page.Call[string] {
	return page.In[string](f, "fetchText", url, limit)
}

func fetchOwnFile(f page.Frame, limit int) page.Call[[]byte] {
	return page.In[[]byte](f, "fetchOwnFile", limit)
}

func partialLists(f page.Frame) page.Call[[]PartialList] {
	return page.In[[]PartialList](f, "partialLists").WithNodes()
}
func openTable(e page.Element) page.Call[*RowCount] { return page.On[*RowCount](e, "openTable") }
func closeTable(f page.Frame) page.Call[page.None]  { return page.In[page.None](f, "closeTable") }

func nextRows(f page.Frame, patience time.Duration) page.Call[rowBatch] {
	return page.In[rowBatch](f, "nextRows", patience.Milliseconds())
}

func shownEntries(f page.Frame) page.Call[[]Entry] { return page.In[[]Entry](f, "shownEntries") }

func layoutFaults(f page.Frame, width int) page.Call[[]Fault] {
	return page.In[[]Fault](f, "layoutFaults", width).WithNodes()
}

func scrollBack(f page.Frame, to page.Point) page.Call[page.None] {
	return page.In[page.None](f, "scrollBack", to)
}
