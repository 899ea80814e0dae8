package pdf

import (
	"fmt"
	"testing"
)

func TestRangesNameTheirPages(t *testing.T) {
	for ranges, want := range map[string]string{"": "12345", "3": "3", "2-4": "234", "1 , 4–": "145", "4-9,2": "245", "7": ""} {
		var got string
		for page := 1; page <= 5; page++ {
			if named(ranges, page) {
				got += fmt.Sprint(page)
			}
		}
		if got != want {
			t.Errorf("%q names %q, want %q", ranges, got, want)
		}
	}
}
