package form

import (
	"context"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
)

// copied is what an editor gives to a copy.
type copied struct {
	Value string `json:"value"`
	// Rich says that it has paragraphs, so that blank lines mean nothing.
	Rich bool `json:"rich"`
}

func (c copied) is(text string) bool {
	return c.Value == text || c.Rich && input.FullLines(c.Value) == input.FullLines(text) || text == "" && strings.TrimSpace(c.Value) == ""
}

// fillEditor selects all and pastes, since an editor would indent and complete what is typed.
// It reads back by a copy, since an editor draws only what is in view.
func (m *Form) fillEditor(ctx context.Context, e entry, f input.Field) error {
	copyAll := func() (copied, bool) {
		focused, _ := input.ReadBack(ctx, m.actor, takeFocus(e.Element)) // an edit can move it on to the next editor
		// In a part, the key would select the whole editor.
		if !focused || !f.Part && input.PressOn(ctx, e.Element, f.Command()+"+a") != nil {
			return copied{}, false
		}
		return input.ReadBack(ctx, m.actor, copyOut(e.Element))
	}
	before, ok := copyAll()
	if !ok {
		return e.Failure("went away before it was filled").Advise("Take a snapshot to see what the page shows.")
	}
	var err error
	if e.want == "" {
		err = input.PressOn(ctx, e.Element, "Backspace")
	} else {
		_, _, err = input.PasteIn(ctx, e.Element, desktop.Content{desktop.Text: e.want}, true)
	}
	if err != nil {
		return err
	}
	// Some take their time, and would paste over whatever is selected by then.
	if !before.is(e.want) {
		input.ReadUntil(ctx, m.actor, readField(e.Element), func(now input.Field) bool { return now.Value != f.Value })
	}
	m.actor.Pause(ctx, e.Element, page.RetryPause)
	after, ok := copyAll()
	if !ok {
		return m.actor.Unread(e.Element)
	}
	// So that what is typed next is added.
	if err := input.PressOn(ctx, e.Element, "ArrowRight"); err != nil || after.is(e.want) {
		return err
	}
	if after.Value == before.Value {
		return e.Failure("did not take the text").Advise("It may be read-only. It was left as it was.")
	}
	return m.judge(entry{e.Element, e.want, before.Value}, input.Field{Value: after.Value})
}
