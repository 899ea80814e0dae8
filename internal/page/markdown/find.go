package markdown

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxSection is the most of a section, or of a block in it, that is shown whole.
const maxSection = 4000

// section is a heading, if there is one, and the blocks up to the next.
type section struct {
	level   int
	heading string
	blocks  []string
}

var (
	headingMark = regexp.MustCompile(`^#{1,6} `)
	fenceMark   = regexp.MustCompile("^\\s*(`{3,}|~{3,})")
	markup      = regexp.MustCompile("\\]\\([^)\\s]*\\)|[\\\\*_`\\[\\]]")
)

func sectionsOf(text string) []section {
	sections, fence := []section{{}}, ""
	var block strings.Builder
	end := func() {
		if last := &sections[len(sections)-1]; block.Len() > 0 {
			last.blocks = append(last.blocks, strings.TrimSuffix(block.String(), "\n"))
			block.Reset()
		}
	}
	for line := range strings.Lines(text) {
		mark := strings.TrimSpace(fenceMark.FindString(line))
		switch level := len(headingMark.FindString(line)); {
		case fence != "" && strings.HasPrefix(mark, fence):
			block.WriteString(line)
			fence = ""
		case fence != "" || mark != "":
			block.WriteString(line)
			fence = cmp.Or(fence, mark)
		case level > 0:
			end()
			sections = append(sections, section{level: level, heading: strings.TrimSpace(line)})
		case strings.TrimSpace(line) == "":
			end()
		default:
			block.WriteString(line)
		}
	}
	end()
	return sections
}

func plain(s string) string {
	return strings.ToLower(strings.Join(strings.Fields(markup.ReplaceAllString(text.AsRead(html.UnescapeString(s)), "")), " "))
}

// Find returns the sections that hold a text, in any case; or "". A heading that holds it brings
// the sections under it. Of a long section only the blocks or lines that hold it are kept, and
// an ellipsis stands for the rest.
func Find(text, wanted string) string {
	wanted = plain(wanted)
	holds := func(part string) bool { return strings.Contains(plain(part), wanted) }
	var found []string
	under := 0 // the level of the heading that holds it
	for _, s := range sectionsOf(text) {
		if s.level <= under {
			under = 0
		}
		if under == 0 && s.level > 0 && holds(s.heading) {
			under = s.level
		}
		switch {
		case under == 0 && !slices.ContainsFunc(s.blocks, holds):
			continue
		case under == 0 && len(strings.Join(s.blocks, "")) > maxSection:
			s.blocks = thin(s.blocks, func(_ int, block string) bool { return holds(block) })
			for i, block := range s.blocks {
				s.blocks[i] = thinBlock(block, holds)
			}
		}
		found = append(append(found, s.heading), s.blocks...)
	}
	return strings.Join(slices.DeleteFunc(found, func(part string) bool { return part == "" }), "\n\n")
}

// thinBlock keeps the lines of a long block that hold a text, with a table's head and a code block's fences.
func thinBlock(block string, holds func(string) bool) string {
	lines := strings.Split(block, "\n")
	if len(block) <= maxSection || !slices.ContainsFunc(lines, holds) {
		return block
	}
	return strings.Join(thin(lines, func(i int, line string) bool {
		return holds(line) || fenceMark.MatchString(line) || i < 2 && strings.HasPrefix(line, "|")
	}), "\n")
}

func thin(parts []string, keep func(int, string) bool) (kept []string) {
	for i, part := range parts {
		if keep(i, part) {
			kept = append(kept, part)
		} else if kept == nil || kept[len(kept)-1] != "…" {
			kept = append(kept, "…")
		}
	}
	return kept
}
