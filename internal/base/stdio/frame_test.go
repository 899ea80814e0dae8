package stdio

import (
	"bufio"
	"strings"
	"testing"
)

func TestFrameKeepsTheIDOfARequestThatBreaksALimit(t *testing.T) {
	for params, excess := range map[string]bool{
		`{"text":"]}\"[{"}`: false,
		strings.Repeat("[", maxNesting-1) + strings.Repeat("]", maxNesting-1): false,
		strings.Repeat("[", maxNesting) + strings.Repeat("]", maxNesting):     true,
		`["` + strings.Repeat("x", maxRequest) + `"]`:                         true,
	} {
		f, err := readFrame(bufio.NewReader(strings.NewReader(`{"params": ` + params + `, "id": 7}` + "\nnext")))
		want := `{"params":` + params[:1] + params[len(params)-1:] + `,"id":7}`
		if err != nil || string(f.outline) != want || (f.excess != "") != excess || (f.data == nil) != excess {
			t.Errorf("%.40s: got outline %s, excess %q, %v", params, f.outline, f.excess, err)
		}
	}
}
