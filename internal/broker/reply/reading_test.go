package reply

import (
	"testing"
	"time"
)

func TestATableSaysHowSureItsCountIs(t *testing.T) {
	for want, table := range map[string]Table{
		"Read 9 of 9 rows.": {Read: 9, Total: 12, Estimated: true},
		"Read 9 of 9 rows. No more came in 2 s at its end.":                                  {Read: 9, Total: 3, Waited: 2 * time.Second},
		"Read 9 rows. The list has room for about 30, but scrolling brought no more.":        {Read: 9, Total: 30, Estimated: true},
		"Read the first 9 of about 90 rows.":                                                 {Read: 9, Total: 90, Estimated: true, Cut: true},
		"Read the first 9 rows, and there are more.":                                         {Read: 9, Total: 9, Cut: true},
		"Read 9 rows, though the page said that it had 3.":                                   {Read: 9, Total: 3, Stated: true},
		"Read 9 rows. The page does not say how many there are.":                             {Read: 9, Total: -1, Stated: true},
		"Read 9 of 90 rows. Scrolling brought no more; the rest may be on other pages.":      {Read: 9, Total: 90, Stated: true, Waited: time.Second},
		"Read 9 rows. Passed over 1 gap(s), which are blank rows or rows that did not load.": {Read: 9, Total: 9, Blanks: 1},
	} {
		if got := table.summary(); got != want {
			t.Errorf("%+v says %q, want %q", table, got, want)
		}
	}
}
