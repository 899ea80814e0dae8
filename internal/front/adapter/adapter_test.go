package adapter

import (
	"io"
	"strings"
	"testing"
)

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
