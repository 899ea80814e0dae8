package source

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func markupOf(e page.Element) page.Call[markup] { return page.On[markup](e, "markupOf") }

func outlineOf(e page.Element) page.Call[Outline] {
	return page.On[Outline](e, "outlineOf").WithNodes()
}

func devIDOf(e page.Element) page.Call[string] { return page.On[string](e, "devIdOf") }
