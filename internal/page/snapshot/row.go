package snapshot

import (
	"cmp"
	"slices"
	"strings"
)

var cells = roles("cell gridcell columnheader rowheader")

// foldCells names a row by its cells' text, and keeps whatever else is in them. A cell
// keeps its own line if it can be operated or has a state.
func foldCells(row *Node) {
	if !slices.ContainsFunc(row.Children, func(c *Node) bool { return cells[c.Role] }) {
		row.Name = ""
		return
	}
	var texts []string
	var rest []*Node
	for _, cell := range row.Children {
		if !cells[cell.Role] {
			rest = append(rest, cell)
			continue
		}
		texts = append(texts, cellText(cell))
		cell.Children = slices.DeleteFunc(cell.Children, func(c *Node) bool { return c.Role == Text })
		if cell.Clickable || slices.ContainsFunc(cell.States, func(state string) bool { return state != "readonly" && !row.has(state) }) {
			cell.Name = texts[len(texts)-1]
			rest = append(rest, cell)
		} else {
			rest = append(rest, cell.Children...)
		}
	}
	if row.Name, row.Children = strings.Trim(strings.Join(texts, " | "), " "), rest; len(rest) == len(texts) && !slices.ContainsFunc(rest, isNoDataCell) {
		row.Name = "" // as in a calendar
	}
}

func isNoDataCell(n *Node) bool { return n.Role != "cell" && n.Role != "gridcell" }

func cellText(cell *Node) string {
	inner := slices.DeleteFunc(slices.Clone(cell.Children), func(c *Node) bool { return c.Hint != "" && !c.Operable() })
	switch {
	case len(inner) == 0:
		return tidy(cell.Name)
	case cell.Role == "columnheader": // whose name leaves out no column, and need not repeat its menu
		words := slices.DeleteFunc(slices.Clone(inner), (*Node).Operable)
		if len(words) == 0 && !slices.ContainsFunc(inner, func(c *Node) bool { return c.Role == "checkbox" }) {
			words = inner
		}
		return tidy(textOf(cell.with(words)))
	case len(inner) == 1 && inner[0].Role != "link" && inner[0].control():
		return "" // it is on the next line
	}
	return tidy(cmp.Or(textOf(cell), cell.Name))
}
