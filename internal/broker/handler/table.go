package handler

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/sheet"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
)

func init() { Register(action.ReadTable, inTab(readTable)) }

func readTable(ctx context.Context, env *Env, t *tab.Tab, args action.ReadTableArgs) (reply.Result, error) {
	e, err := env.element(ctx, t, args.Element)
	if err != nil {
		return nil, err
	}
	var count read.RowCount
	var rows [][]string
	most, cut := cmp.Or(args.MaxRows, read.MaxRows), false
	opened := func(c read.RowCount) error {
		if count = c; args.MaxRows == 0 && c.Total > read.MaxRows {
			return fault.New(fault.InputTooLarge, "%s has %d rows, and at most %d are read", e.UID, c.Total, read.MaxRows).
				Advise("Filter it in the page, or give maxRows for the first ones.")
		}
		return nil
	}
	doubts, err := read.Table(ctx, t.Page, e.Element, opened, func(cells []string) bool {
		if cut = len(rows) == count.Headers+most; !cut {
			rows = append(rows, cells)
		}
		return !cut
	})
	if err != nil {
		return nil, err
	}
	table := reply.Table{
		CSV: sheet.CSV(rows), Read: max(0, len(rows)-count.Headers), Cut: cut,
		Total: count.Total, Stated: count.Stated, Estimated: count.Estimated, Blanks: doubts.Blanks, Waited: doubts.Waited,
	}
	if args.FilePath != "" {
		table.Saved, err = env.Output.SaveResult(args.FilePath, reply.Article(table.CSV), "\n")
	}
	return table, err
}
