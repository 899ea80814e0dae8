package session

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// writerFor returns what writes a step's files.
func (c *call) writerFor(args action.Args) output.Writer {
	writer := output.Writer{Files: &c.session.files, Mask: c.mask(), Tell: c.session.tabs.Note}
	if c.Replaces || c.Replay {
		writer.Policy = output.Replace
	} else if args.Bool("overwrite") {
		writer.Policy = output.KeepCopy
	}
	return writer
}

// saveText keeps a reply that was too long, and returns its path.
func (s *Session) saveText(masked string) (string, error) {
	saved, err := output.Writer{Files: &s.files}.SaveMasked(s.files.Path("output", ".txt"), []byte(masked))
	return string(saved), err
}

// ownFiles returns those that the session has written or downloaded.
func (s *Session) ownFiles() []string {
	own := s.files.Paths()
	if b := s.tabs.Browser(); b != nil {
		for _, d := range b.Owner(s.ID).Downloads() {
			if d.Path != "" {
				own = append(own, config.Canonical(d.Path))
			}
		}
	}
	return own
}
