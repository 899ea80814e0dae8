package wildcard

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[aé/*?]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[aé/*]{0,8}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$").MatchString(text)
		if Match(pattern, text) != want {
			t.Errorf("want %v", want)
		}
	})
}
