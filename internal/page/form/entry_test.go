package form

import (
	"slices"
	"testing"
)

func TestOutcome(t *testing.T) {
	for _, c := range []struct {
		want, before, held string
		outcome            outcome
	}{
		{"a", "", "a", kept},
		{"", "a", "", kept},
		{"AB", "", "", lost},
		{"x", "fixed", "fixed", lost},
		{"", "fixed", "fixed", lost},
		{"ab", "", "(___)", lost},
		{"A1", "", "1", altered},
		{"5551234567", "(555) 123-4567", "(555) 123-4567", altered},
	} {
		if got := (entry{want: c.want, before: c.before}).outcome(c.held); got != c.outcome {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSpread(t *testing.T) {
	for value, want := range map[string][]string{
		"(555) 123-4567": {"555", "123", "4567"}, "555123": {"555", "123"}, "55512": nil, "555": nil, "55512345678": nil,
	} {
		if got := spread(value, []int{3, 3, 4}); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

func TestAnOptionIsFoundOnlyWhereOneIsMeant(t *testing.T) {
	all := options{{Label: "Oslo Airport"}, {Label: "Oslo", Value: "osl"}, {Label: "Norway (NO) +47"}, {Label: `Add "Paris"`}, {Label: "Rome", Disabled: true}, {Label: "New York"}, {Label: "New Delhi"}}
	for wanted, want := range map[string]string{"oslo": "Oslo", "osl": "Oslo", "Norway": "Norway (NO) +47", "Norw": "", "Paris": "", "Rome": "", "New": "", "": ""} {
		if got, _ := all.findLoosely(wanted); got.Label != want {
			t.Errorf("%q finds %q, want %q", wanted, got.Label, want)
		}
	}
}
