// Package desktop stands between a session's pages and the person's desktop. It gives the session a clipboard of its
// own, and refuses the prompts that nobody would see: printing, permissions, and choosers of devices.
//
// It steps aside while the person works in the session's tabs, and then only notes the passwords that they type. It
// never reads or changes the desktop's clipboard.
package desktop

import (
	"maps"
	"slices"
	"sync"
)

const (
	// maxContent bounds what a page can have the broker hold.
	maxContent = 8 << 20
	// maxAsked is more than there are kinds of prompt.
	maxAsked = 16
)

// Content is what a clipboard holds, by media type. A picture is in base64. Nobody changes one that is on a clipboard.
type Content map[string]string

// Text is the type of plain text.
const Text = "text/plain"

// Size counts its bytes.
func (c Content) Size() (size int) {
	for _, data := range c {
		size += len(data)
	}
	return size
}

// News is what a session's pages have done that its agent has not heard of.
type News struct {
	// Copied is the last that went to the clipboard, or nil.
	Copied Content
	// Asked names the prompts that were refused, such as "print" and "camera".
	Asked []string
}

// Desktop is one session's. It is safe for concurrent use. Its lock is never held while a command is sent.
type Desktop struct {
	// Typed, if set, gets each password that the person types, and what that was a key before.
	Typed func(password, draft string)

	// mu also guards the shields.
	mu        sync.Mutex
	clipboard Content
	news      News
	shields   map[*Shield]bool
	// person says that the last input in any tab was theirs, and so that a new tab is too.
	person bool
}

// Read returns what the clipboard holds.
func (d *Desktop) Read() Content {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.clipboard
}

// Write replaces that, unless there is nothing to put there. Too much empties it, so that no older copy is pasted in its place.
func (d *Desktop) Write(content Content) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch size := content.Size(); {
	case size > maxContent:
		d.clipboard, d.news.Copied = nil, nil
	case size > 0:
		d.clipboard, d.news.Copied = content, content
	}
}

// StepAside gives each tab the real desktop, until the agent next acts in it.
func (d *Desktop) StepAside() {
	d.mu.Lock()
	shields := slices.Collect(maps.Keys(d.shields))
	d.mu.Unlock()
	for _, s := range shields {
		s.giveTo(true, func() {})
	}
}

// Clear is for when all the tabs have gone.
func (d *Desktop) Clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clipboard, d.news, d.shields = nil, News{}, nil
}

// DropShields is for when the browser has gone, and the session goes on.
func (d *Desktop) DropShields() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shields = nil
}

// TellNews returns it, and counts it as told.
func (d *Desktop) TellNews() (news News) {
	d.mu.Lock()
	defer d.mu.Unlock()
	news, d.news = d.news, News{}
	return news
}

func (d *Desktop) noteAsked(what string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.news.Asked, what) && len(d.news.Asked) < maxAsked {
		d.news.Asked = append(d.news.Asked, what)
	}
}
