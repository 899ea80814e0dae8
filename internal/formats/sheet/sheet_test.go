package sheet

import (
	"encoding/csv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyWhatCouldRunIsMarked(t *testing.T) {
	got := CSV([][]string{{"=A1", "+SUM(1)", "-1+2", "@x", " =1", "＝1"}, {"-5", "+3.2%", "-$1,200.50", "-1e5", "-", "a=b"}, {"short"}})
	if want := "'=A1,'+SUM(1),'-1+2,'@x,' =1,'＝1\n-5,+3.2%,\"-$1,200.50\",-1e5,-,a=b\nshort,,,,,"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryCellComesBackInItsPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[a=@,"\n 1-]*`), 2, 4), 1, 5).Draw(t, "rows")
		read, err := csv.NewReader(strings.NewReader(CSV(rows))).ReadAll()
		if err != nil || len(read) != len(rows) {
			t.Fatalf("got %q, %v", read, err)
		}
		for i, row := range rows {
			for j, cell := range row {
				if got := read[i][j]; strings.TrimPrefix(got, "'") != cell || strings.IndexAny(strings.TrimSpace(got), "=@") == 0 {
					t.Errorf("%q came back as %q", cell, got)
				}
			}
		}
	})
}
