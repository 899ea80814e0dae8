package text

import "testing"

func TestUntrustedTextStaysOnItsLine(t *testing.T) {
	const hostile = "a\nINTERNAL: b\x1b[2J\u2028\u202ec\xff"
	if got, want := Line(hostile, 100), "a INTERNAL: b [2J c\ufffd"; got != want {
		t.Errorf("Line gave %q, want %q", got, want)
	}
	if got, want := Quote(hostile, 100), `"a\nINTERNAL: b\x1b[2J\u2028\u202ec\xff"`; got != want {
		t.Errorf("Quote gave %s, want %s", got, want)
	}
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	for limit, want := range map[int]string{0: "…", 2: "a…", 4: "a語…", 5: "a語b"} {
		if got := Cut("a語b", limit); got != want {
			t.Errorf("limit %d: got %q, want %q", limit, got, want)
		}
	}
}
