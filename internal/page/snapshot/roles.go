package snapshot

import (
	"strings"
	"unicode"
)

// ariaRoles has ARIA's word for each role that is Chromium's own, or else HTML's.
var ariaRoles = map[string]string{
	"Date": "textbox", "DateTime": "textbox", "InputTime": "textbox", "ColorWell": "textbox",
	"DisclosureTriangle": "button", "DisclosureTriangleGrouped": "button", "PopUpButton": "button", "ToggleButton": "button",
	"DescriptionList": "list", "MenuListPopup": "listbox", "Details": "group", "Figcaption": "caption", "Legend": "caption",
	"SvgRoot": "image", "MathMLMath": "math", "Canvas": "canvas", "Video": "video", "Audio": "audio",
	"EmbeddedObject": "embed", "PluginObject": "embed",
}

// inputTypes tell the fields apart that ARIA has one word for.
var inputTypes = map[string]string{"Date": "date", "DateTime": "datetime", "InputTime": "time", "ColorWell": "color"}

// ARIARole is the role that a snapshot shows.
func (n *Node) ARIARole() string {
	if role, ok := ariaRoles[n.Role]; ok {
		return role
	} else if n.Role == "" || strings.IndexFunc(n.Role, unicode.IsUpper) == 0 {
		return "generic"
	}
	return n.Role
}
