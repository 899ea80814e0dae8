package takeover

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func describeViewport(f page.Frame) page.Call[viewport] {
	return page.In[viewport](f, "describeViewport")
}

func describeFocus(e page.Element, opener string) page.Call[focusSight] {
	return page.On[focusSight](e, "describeFocus", opener)
}

func describeChooser(f page.Frame, chooser page.Element) page.Call[*Question] {
	return page.In[*Question](f, "describeChooser", nil, chooser)
}

func selectedText(e page.Element) page.Call[string] { return page.On[string](e, "selectedText") }
func failedForLogin(f page.Frame) page.Call[bool]   { return page.In[bool](f, "failedForLogin") }
func isPopupOpen(f page.Frame) page.Call[bool]      { return page.In[bool](f, "isPopupOpen") }

func answerControl(f page.Frame, a Answer) page.Call[page.None] {
	return page.In[page.None](f, "answerControl", a)
}

func showBanner(f page.Frame, message string) page.Call[bool] {
	return page.In[bool](f, "showBanner", message)
}

func closeBanner(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "closeBanner") }

func takePicks(f page.Frame, message string, now bool) page.Call[*Picks] {
	return page.In[*Picks](f, "takePicks", message, now).WithNodes()
}

func closePicker(f page.Frame) page.Call[page.None] { return page.In[page.None](f, "closePicker") }
