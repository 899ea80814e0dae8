package adapter

import (
	"bufio"
	"io"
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

func TestAScriptThatClosesThePipeStillGetsItsAnswers(t *testing.T) {
	in := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"help"}}`
	var out strings.Builder
	options := Options{Env: map[string]string{"HOME": t.TempDir()}}
	if err := Serve(t.Context(), io.NopCloser(strings.NewReader(in)), &out, options); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "navigate_page{") {
		t.Errorf("got %s", out.String())
	}
}
