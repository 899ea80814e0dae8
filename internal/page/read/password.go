package read

import (
	"context"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

const masked = "•••" // not even a password's length

var passwordLabel = regexp.MustCompile(`(?i)pass(word|code|phrase)`)

// NamesPassword reports whether a field with this label is for one.
func NamesPassword(label string) bool { return passwordLabel.MatchString(label) }

// mask hides a password, and goes on hiding it when the page is made to show it.
func mask(ctx context.Context, d page.Document, known map[snapshot.Ref]bool, field *snapshot.Node) {
	if field.Value == "" {
		return
	}
	secret, asked := known[field.Ref]
	if !asked {
		secret, _ = isSecret(d.Element(field.Ref.Node, "")).Run(ctx)
	}
	if known[field.Ref] = secret || strings.Trim(field.Value, "•") == "" || passwordLabel.MatchString(field.Name); known[field.Ref] {
		field.Edit().Value, field.Children = masked, nil
	}
}
