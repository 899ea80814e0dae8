package sourcemap

import (
	"errors"
	"fmt"
	"testing"
)

// twoLines maps columns 0 and 4 of its first line to lines 1 and 2, and column 0 of its second to line 3.
func twoLines(file string) string {
	return `{"version":3,"sources":["` + file + `"],"names":[],"mappings":"AAAA,IACA;AACA,UACA"}`
}

func TestAnIndexMapPlacesEachSection(t *testing.T) {
	m := Parse("http://a.test/js/all.js.map", []byte(")]}'\n"+`{"version":3,"sections":[
		{"offset":{"line":1,"column":0},"map":`+twoLines("../a.ts")+`},
		{"offset":{"line":3,"column":0},"map":{"version":3,"sources":[],"names":[],"mappings":""}},
		{"offset":{"line":3,"column":20},"map":`+twoLines("file:///app/b.ts")+`}]}`))
	for at, want := range map[[2]int]string{
		{1, 0}: "", {2, 0}: "a.ts:1", {2, 5}: "a.ts:2", {3, 0}: "a.ts:3", {4, 19}: "",
		{4, 20}: "/app/b.ts:1", {4, 24}: "/app/b.ts:2", {5, 2}: "/app/b.ts:3", {5, 12}: "/app/b.ts:4",
	} {
		var got string
		if p, ok := m.Find(at[0], at[1]); ok {
			got = fmt.Sprint(p.File, ":", p.Line)
		}
		if got != want {
			t.Errorf("%v: got %q, want %q", at, got, want)
		}
	}
}

func FuzzSourceMap(f *testing.F) {
	f.Add("data:application/json," + twoLines("a.js"))
	f.Add(`data:application/json,{"sections":[null,{"map":{"version":3,"mappings":"ACAA"}}]}`)
	f.Fuzz(func(t *testing.T, address string) {
		m, _ := Load("http://a.test/a.js", address, func(string) ([]byte, error) { return nil, errors.ErrUnsupported })
		if p, ok := m.Find(1, 0); ok && (p.File == "" || len(p.Text()) > len(address)) {
			t.Errorf("got %+v", p)
		}
	})
}
