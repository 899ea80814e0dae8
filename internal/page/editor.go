package page

import (
	"context"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
)

// copied is what an editor gives to a copy.
type copied struct {
	Value string `json:"value"`
	// Rich says that it has paragraphs, so that blank lines mean nothing.
	Rich bool `json:"rich"`
}

func (c copied) is(text string) bool {
	return c.Value == text || c.Rich && fullLines(c.Value) == fullLines(text) || text == "" && strings.TrimSpace(c.Value) == ""
}

// fillEditor selects all and pastes, since an editor would indent and complete what is typed.
// It reads back by a copy, since an editor draws only what is in view.
func (p *Page) fillEditor(ctx context.Context, e entry, f field) error {
	copyAll := func() (copied, bool) {
		focused, _ := readBack[bool](ctx, p, e.Element, "takeFocus") // an edit can move it on to the next editor
		// In a part, the key would select the whole editor.
		if !focused || !f.Part && pressOn(ctx, e.Element, f.command()+"+a") != nil {
			return copied{}, false
		}
		return readBack[copied](ctx, p, e.Element, "copyOut")
	}
	before, ok := copyAll()
	if !ok {
		return e.failure("went away before it was filled").Advise("Take a snapshot to see what the page shows.")
	}
	var err error
	if e.want == "" {
		err = pressOn(ctx, e.Element, "Backspace")
	} else {
		_, _, err = p.paste(ctx, e.Element, desktop.Content{desktop.Text: e.want}, true)
	}
	if err != nil {
		return err
	}
	// Some take their time, and would paste over whatever is selected by then.
	if !before.is(e.want) {
		readUntil(ctx, p, e.Element, "readField", func(now field) bool { return now.Value != f.Value })
	}
	p.pause(ctx, e.Element, RetryPause)
	after, ok := copyAll()
	if !ok {
		return p.unread(e.Element)
	}
	// So that what is typed next is added.
	if err := pressOn(ctx, e.Element, "ArrowRight"); err != nil || after.is(e.want) {
		return err
	}
	if after.Value == before.Value {
		return e.failure("did not take the text").Advise("It may be read-only. It was left as it was.")
	}
	return p.judge(entry{e.Element, e.want, before.Value}, field{Value: after.Value})
}

// command is the key that the page's shortcuts begin with.
func (f field) command() string {
	if f.Mac {
		return "Meta"
	}
	return "Control"
}
