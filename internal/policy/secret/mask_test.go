package secret

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func maskOf(value string) *Mask {
	m := new(Mask)
	m.Add("s", value)
	return m
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

// The value is known by its two ends, which nothing escapes.
func TestAValueIsHiddenHoweverItIsWritten(t *testing.T) {
	writers := map[string]func(string) string{
		"plain": strings.Clone, "capitals": strings.ToUpper, "query": url.QueryEscape, "path": url.PathEscape, "HTML": html.EscapeString, "JSON": inJSON,
		"JSON in JSON":          func(s string) string { return inJSON(inJSON(s)) },
		"address in an address": func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
		"JSON in a form":        func(s string) string { return url.QueryEscape(inJSON(s)) },
		"JSON in HTML":          func(s string) string { return html.EscapeString(inJSON(s)) },
		"one line":              func(s string) string { return strings.Join(strings.Fields(s), " ") },
	}
	middle := rapid.StringOfN(rapid.RuneFrom([]rune("a1 \t\n\"'\\/%+&<>=_*#;é€😀")), 0, 12, -1)
	rapid.Check(t, func(t *rapid.T) {
		value := "Qzx" + middle.Draw(t, "middle") + "Wkv"
		before, after := middle.Draw(t, "before"), middle.Draw(t, "after")
		m := maskOf(value)
		for name, write := range writers {
			if got, want := m.Hide(before+write(value)+after), before+"[secret:s]"+after; got != want {
				t.Fatalf("%s: got %q, want %q", name, got, want)
			}
		}
		if text := before + after; m.Hide(text) != text {
			t.Fatalf("%q became %q", text, m.Hide(text))
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(before + value + after))
		if got := m.Hide(encoded); len(got)-len("[secret:s]") > len(encoded)-len(value) {
			t.Fatalf("base64: %q became %q", encoded, got)
		}
	})
}

func TestWhatACutLeavesIsHidden(t *testing.T) {
	m := maskOf("correct/horse")
	m.Add("longer", "correct/horse battery")
	for text, want := range map[string]string{
		"a correct/ho…":         "a [secret:longer]…",
		"correct%2…":            "[secret:longer]…",
		"…ect/horse!":           "…[secret:s]!",
		"cor…":                  "cor…",
		"correct/horse battery": "[secret:longer]",
		"correct/house":         "correct/house",
	} {
		if got := m.Hide(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestASavedFileStaysJSON(t *testing.T) {
	const given, want = `{"n": 481516, "a\\": "\"481516\\", "481516": []}`, `{"n": 481516, "a\\": "\"[secret:s]\\", "[secret:s]": []}`
	var packed, masked bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, given)
	_ = w.Close()
	m := NewMasker()
	m.AddSecret("s", "481516")
	if err := m.Copy(&masked, &packed, "trace.json.gz"); err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(&masked)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`p"é \`, `a…"\`)
	f.Add("nnn", "\n")
	f.Fuzz(func(t *testing.T, value, around string) {
		if len(strings.TrimSpace(value)) < 3 || len(value) > 200 || strings.ToValidUTF8(value, "") != value {
			return // the vault gives no such value
		}
		m := NewMasker()
		m.AddSecret("s", value)
		if got := m.Page(value); !strings.HasPrefix(got, "[secret:s]") {
			t.Fatalf("it became %q", got)
		}
		given, _ := json.Marshal([]string{around, around + value + around})
		var masked bytes.Buffer
		if err := m.Copy(&masked, bytes.NewReader(given), "x.json"); err != nil || !json.Valid(masked.Bytes()) {
			t.Fatalf("%s became %s, %v", given, &masked, err)
		}
	})
}
