package read

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// MaxRows is the most that are read of one table.
const MaxRows = 200_000

// RowCount says how many rows a list draws, and how many it has. Headers are in neither.
type RowCount struct {
	Shown int `json:"shown"`
	// Total is below 0 if it is not known, and Estimated says that it was worked out from the list's height.
	Total     int  `json:"total"`
	Estimated bool `json:"estimated"`
	// Stated says that the page gives it.
	Stated  bool `json:"stated"`
	Headers int  `json:"headers"`
}

// Table gives each row of the table, grid or list that an element is, holds or is a part of, until there is no more
// or the caller wants no more. It scrolls one that draws only the rows in view, and then scrolls it back.
// opened is called first. blanks counts the gaps that it has passed over, where rows may not have loaded.
func Table(ctx context.Context, p *page.Page, e page.Element, opened func(RowCount) error, row func(cells []string) (more bool)) (blanks int, err error) {
	count, err := openTable(e).Run(ctx)
	if err != nil {
		return 0, err
	} else if count == nil {
		return 0, e.Failure("is no table, grid or list, and holds none").Advise("Give one, or an element around it. read_page reads any other part.")
	}
	defer closeTable(e.Doc.Frame).Post()
	if err := opened(*count); err != nil {
		return 0, err
	}
	since, asked := p.Mark(), p.Mark()
	for idle, complete := 0, false; ; idle++ {
		next, err := nextRows(e.Doc.Frame, complete).Run(ctx)
		switch {
		case err != nil && !page.Refused(err):
			return 0, err
		case err != nil || next.Broken:
			return 0, e.Failure("changed, or did not draw all its cells, while it was being read").Advise("Read it again once the page is still.")
		case len(next.Rows) > 0:
			idle, blanks = 0, next.Blanks
			for _, cells := range next.Rows {
				if !row(cells) {
					return blanks, nil
				}
			}
		case complete:
			return blanks, nil
		case idle < maxIdle && (asked.Effects().Requested || since.Effects().Pending):
			complete = !since.AwaitAnswers(ctx, page.ClickTimeout) // an answer may bring more
			asked = p.Mark()
		default:
			complete = true
		}
	}
}

// maxIdle ends the wait for more rows in a page that makes requests all the time.
const maxIdle = 4

type rowBatch struct {
	Rows   [][]string `json:"rows"`
	Blanks int        `json:"blanks"`
	Broken bool       `json:"broken"`
}

// PartialList is one that has more rows than it draws.
type PartialList struct {
	Node page.Node `json:"node"`
	RowCount
}

// PartialLists returns those of the main document.
func PartialLists(ctx context.Context, p *page.Page) []PartialList {
	lists, _ := partialLists(p.Main()).Run(ctx)
	return lists
}
