// Package sheet writes rows for a spreadsheet. No cell that it writes can run there as a formula.
package sheet

import (
	"encoding/csv"
	"regexp"
	"strings"
)

var (
	formula = regexp.MustCompile(`^\s*[-=+@＝＋－＠]`)
	// number is a signed one, perhaps with a currency or a percent sign. It holds nothing that could be called.
	number = regexp.MustCompile(`^[-+]\p{Sc}?[\d.,' ]*(\d[eE][-+]?\d+)? ?[%\p{Sc}]?$`)
)

// CSV returns the rows, all as long as the longest, with no line end after the last. An apostrophe goes before a
// cell that would be a formula.
func CSV(rows [][]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	var out strings.Builder
	w, cells := csv.NewWriter(&out), make([]string, width)
	for _, row := range rows {
		clear(cells[copy(cells, row):])
		for i, cell := range cells {
			if formula.MatchString(cell) && !number.MatchString(cell) {
				cells[i] = "'" + cell
			}
		}
		_ = w.Write(cells) // to memory
	}
	w.Flush()
	return strings.TrimSuffix(out.String(), "\n")
}
