package cdp

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

type buffer struct{ bytes.Buffer }

func (*buffer) Close() error { return nil }

func TestPipeFramesMessagesHoweverTheyArrive(t *testing.T) {
	long := strings.Repeat("x", 200<<10)
	var written buffer
	p := Pipe(io.NopCloser(iotest.HalfReader(strings.NewReader("one\x00"+long+"\x00cut sh"))), &written)
	for _, want := range []string{"one", long} {
		if got, err := readWhole(p); string(got) != want || err != nil {
			t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(want))
		}
	}
	if got, err := readWhole(p); err == nil {
		t.Errorf("a part of a message was read as %q", got)
	}
	if err := p.Write([]byte("{}")); err != nil || written.String() != "\x00{}\x00" {
		t.Errorf("wrote %q, %v", written.String(), err)
	}
}
