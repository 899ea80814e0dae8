// Package effect names what the check of an action can find, when that is neither plain
// success nor failure. Package page finds these, and package reply words them.
package effect

// Kind is a kind of finding.
type Kind int

// The kinds of finding. Those that have a text say what it is.
const (
	// Holds is a control whose value is not quite the one asked for. The text is that value.
	Holds Kind = iota
	// HoldsSecret is Holds for a password.
	HoldsSecret
	// Invalid is a value that the browser or the page does not take. The text is its reason.
	Invalid
	// Committed is a field whose value the page changed as it was left. The text is the field and that value.
	Committed
	// Unread is a control that could not be read back.
	Unread
	// NoOption is a combobox that kept a text which is none of its options.
	NoOption
	// AtLimit is a number that its widget steps no further, and may change when it is left.
	AtLimit

	// HalfRange is one end of a range, which its picker does not give to the page without the other.
	HalfRange
	// Unechoed is text that a terminal took and does not show.
	Unechoed
	// Pictured is text for a terminal whose screen cannot be read.
	Pictured
	// NoField is typing or a paste while no field has the focus.
	NoField
	// KeyIgnored is a character that left its field as it was.
	KeyIgnored
	// NothingCopied is a key for copying that found no selection.
	NothingCopied
	// NothingToPaste is a key for pasting while the session's clipboard is empty.
	NothingToPaste

	// PressUnseen is a click that its element's document did not report.
	PressUnseen
	// Slipped is an element that was pressed, and had moved or been replaced at the release.
	Slipped
	// NoMenu is a right click to which the page has no menu of its own.
	NoMenu
	// Unmoved is something that was dragged, and is where it was.
	Unmoved

	// DragIgnored is a drop on a page that then neither changed nor sent anything.
	DragIgnored
	// Dropped is files that were dropped, since the element asked for none.
	Dropped
	// DropIgnored is Dropped on a page that then neither changed nor sent anything.
	DropIgnored
	// Emptied is a file input that the page cleared at once.
	Emptied
	// Unaccepted is a file that its input's chooser would not have offered. The text is what it accepts.
	Unaccepted

	// Alert is a message that the page has put up. The text is the message.
	Alert
	// FormRefused is a form that the browser would not send. The text is the field and the reason.
	FormRefused

	// Kinds counts the kinds.
	Kinds
)

// Finding is one thing that a check found.
type Finding struct {
	Kind Kind
	// UID is the element that it is about, if there is one.
	UID string
	// Text is the page's own.
	Text string
}

// Position is how far a pane is scrolled, in CSS pixels.
type Position struct {
	X    int `json:"x"`
	Y    int `json:"y"`
	MaxX int `json:"maxX"`
	MaxY int `json:"maxY"`
	// Moved says that the action moved it.
	Moved bool `json:"moved"`
	// Own says that the page scrolls the pane itself, so that the figures are not known.
	Own bool `json:"own"`
}
