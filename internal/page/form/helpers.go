package form

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
)

func prepareFill(e page.Element, values []string, exactly bool) page.Call[input.Field] {
	return page.On[input.Field](e, "prepareFill", values, exactly)
}

func readField(e page.Element) page.Call[input.Field] { return page.On[input.Field](e, "readField") }
func takeFocus(e page.Element) page.Call[bool]        { return page.On[bool](e, "takeFocus") }

func controlIn(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "controlIn").WithNodes()
}

func boxesOfField(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "boxesOfField").WithNodes()
}

func editorFor(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "editorFor").WithNodes()
}

func copyOut(e page.Element) page.Call[copied]  { return page.On[copied](e, "copyOut") }
func readRange(e page.Element) page.Call[gauge] { return page.On[gauge](e, "readRange") }

func fieldForSecret(e page.Element) page.Call[secretField] {
	return page.On[secretField](e, "fieldForSecret")
}

func enterSecret(e page.Element, origin, value string) page.Call[bool] {
	return page.On[bool](e, "enterSecret", origin, value)
}

func readList(e page.Element) page.Call[list] { return page.On[list](e, "readList") }

func openerOf(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "openerOf").WithNodes()
}

func optionAt(e page.Element, at path) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "optionAt", at).WithNodes()
}
func expanderAt(e page.Element, at path) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "expanderAt", at).WithNodes()
}
func clearerOf(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "clearerOf").WithNodes()
}
func sectionsOf(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "sectionsOf").WithNodes()
}
func showsPicker(e page.Element) page.Call[bool] {
	return page.On[bool](e, "showsPicker", page.TimerPause.Milliseconds(), page.SettleLimit.Milliseconds())
}
func endOfRange(e page.Element) page.Call[string]     { return page.On[string](e, "endOfRange") }
func holdBackForms(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "holdBackForms") }

func turnList(e page.Element, restart bool) page.Call[bool] {
	return page.On[bool](e, "turnList", restart)
}

func dropFocus(e page.Element) page.Call[page.None]   { return page.On[page.None](e, "dropFocus") }
func regainFocus(e page.Element) page.Call[page.None] { return page.On[page.None](e, "regainFocus") }

func fileInputOf(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "fileInputOf").WithNodes()
}

func spareFileInput(e page.Element) page.Call[[]page.Node] {
	return page.On[[]page.Node](e, "spareFileInput").WithNodes()
}

func sizeOfSpareFile(e page.Element) page.Call[int64] { return page.On[int64](e, "sizeOfSpareFile") }
func readFiles(e page.Element) page.Call[fileInput]   { return page.On[fileInput](e, "readFiles") }
