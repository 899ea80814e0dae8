package source

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// markup is what an element has that a template may have written.
type markup struct {
	Tag        string            `json:"tag"`
	Attributes map[string]string `json:"attributes"`
	Text       string            `json:"text"`
	// given are the attributes that may have come from outside the template.
	given []string
}

// linesInTemplate returns the lines of a Vue file whose tags could have made an element, or the component with a name.
func linesInTemplate(ctx context.Context, content string, u use, e page.Element) []int {
	made, err := markupOf(e).Run(ctx)
	if err != nil {
		return nil
	} else if made.Tag != u.Tag {
		made = markup{Tag: u.Tag}
	}
	made.given = u.Given
	return made.linesIn(content)
}

func (m markup) linesIn(content string) (lines []int) {
	plain := func(tag string) string { return strings.ToLower(strings.ReplaceAll(tag, "-", "")) }
	tokens, line, opened := html.NewTokenizer(strings.NewReader(content)), 1, false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		breaks := bytes.Count(tokens.Raw(), []byte("\n"))
		token := tokens.Token()
		if kind == html.SelfClosingTagToken || token.Data != "script" && token.Data != "style" { // Vue lets a textarea close itself
			tokens.NextIsNotRawText()
		}
		if start, _, _ := strings.Cut(token.Data, "{{"); opened && kind == html.TextToken && !m.startsWith(start) {
			lines = lines[:len(lines)-1]
		}
		starts := kind == html.StartTagToken || kind == html.SelfClosingTagToken
		fits := starts && (plain(token.Data) == plain(m.Tag) || token.Data == "component") && m.has(token.Attr)
		if fits {
			lines = append(lines, line)
		}
		line, opened = line+breaks, fits && kind == html.StartTagToken && token.Data != "input" && token.Data != "img"
	}
	return slices.Compact(lines)
}

func (m markup) startsWith(text string) bool {
	return m.Attributes == nil || strings.HasPrefix(m.Text, strings.Join(strings.Fields(text), " "))
}

// has reports whether it has those of some attributes that Vue writes as they stand.
func (m markup) has(attributes []html.Attribute) bool {
	for _, a := range attributes {
		switch {
		case m.Attributes == nil:
		case a.Key == "class":
			own := strings.Fields(m.Attributes["class"])
			if slices.ContainsFunc(strings.Fields(a.Val), func(class string) bool { return !slices.Contains(own, class) }) {
				return false
			}
		case slices.Contains([]string{"id", "name", "href", "for", "placeholder", "aria-label", "data-testid"}, a.Key):
			if m.Attributes[a.Key] != a.Val && !slices.Contains(m.given, a.Key) {
				return false
			}
		}
	}
	return true
}
