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
	"time"
)

const (
	// maxContent bounds what a page can have the broker hold.
	maxContent = 8 << 20
	// gestureLife is how long after an action its page may still read the clipboard.
	gestureLife = 5 * time.Second
	// scriptPause is how long after a script's command any input is taken for the script's.
	scriptPause = time.Second
)

// Content is what a clipboard holds.
type Content struct {
	Text string `json:"text"`
	HTML string `json:"html"`
}

// News is what a session's pages have done that its agent has not heard of.
type News struct {
	// Copied is the last text that went to the clipboard, if any did.
	Copied *string
	// Asked names the prompts that were refused, such as "print" and "camera".
	Asked []string
}

// Desktop is one session's. It is safe for concurrent use. Its lock is never held while a command is sent.
type Desktop struct {
	// Typed, if set, gets each password that the person types, and what that was a key before.
	Typed func(password, draft string)

	mu        sync.Mutex
	clipboard Content
	news      News
	// person says that the last input was theirs.
	person bool
	// acting counts the agent's actions that are under way. acted is when the last ended, and scripted when a script last spoke.
	acting          int
	acted, scripted time.Time
	documents       map[document]bool
}

// Read returns what the clipboard holds.
func (d *Desktop) Read() (text, html string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.clipboard.Text, d.clipboard.HTML
}

// Write replaces that, unless there is nothing to put there, or too much.
func (d *Desktop) Write(text, html string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if size := len(text) + len(html); size > 0 && size <= maxContent {
		d.clipboard, d.news.Copied = Content{text, html}, &text
	}
}

// Clear is for when all the tabs have gone.
func (d *Desktop) Clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clipboard, d.news, d.documents = Content{}, News{}, nil
}

// TellNews returns it, and counts it as told.
func (d *Desktop) TellNews() (news News) {
	d.mu.Lock()
	defer d.mu.Unlock()
	news, d.news = d.news, News{}
	return news
}

// Act says that all input is the agent's until done is called.
func (d *Desktop) Act() (done func()) {
	d.giveTo(false, func() { d.acting++ })
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.acting, d.acted = d.acting-1, time.Now()
	}
}

// StepAside gives the pages the real desktop, until the agent next acts.
func (d *Desktop) StepAside() { d.giveTo(true, func() {}) }

// giveTo makes a change, and tells the documents if the turn is now another's.
func (d *Desktop) giveTo(person bool, change func()) {
	d.mu.Lock()
	change()
	var told []document
	if d.person != person {
		d.person, told = person, slices.Collect(maps.Keys(d.documents))
	}
	d.mu.Unlock()
	for _, doc := range told {
		doc.process.Send(doc.say(word{Person: &person}))
	}
}

// onInput takes for the person's any input that came with no action and no script.
func (d *Desktop) onInput() {
	d.mu.Lock()
	theirs := d.acting == 0 && time.Since(d.scripted) > scriptPause
	d.mu.Unlock()
	if theirs {
		d.StepAside()
	}
}

// offer returns the clipboard for a page that asks, or nil if the agent has not just been at work.
func (d *Desktop) offer() *Content {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.acting == 0 && min(time.Since(d.acted), time.Since(d.scripted)) > gestureLife {
		return nil
	}
	return new(d.clipboard)
}

// maxAsked is more than there are kinds of prompt.
const maxAsked = 16

func (d *Desktop) noteAsked(what string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.news.Asked, what) && len(d.news.Asked) < maxAsked {
		d.news.Asked = append(d.news.Asked, what)
	}
}
