package action

import (
	"encoding/json"
	flags "flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flags.Bool("update", false, "rewrite the files that derive from the table")

func TestDerivedFiles(t *testing.T) {
	const reference = "../../docs/actions.md"
	const marker = "<!-- `make generate` writes the rest of this page from the action table. -->\n"
	page, err := os.ReadFile(reference)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), marker)
	var names []string
	for _, a := range All() {
		names = append(names, a.Name)
	}
	list, err := json.MarshalIndent(names, "", "  ")
	if err != nil {
		t.Fatal(err)
	}

	for path, want := range map[string]string{
		reference:                   introduction + marker + markdown(),
		"../../plugin/actions.json": string(list) + "\n",
	} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date: run `make generate`", path)
		}
	}
}

func markdown() string {
	var b strings.Builder
	for _, a := range All() {
		fmt.Fprintf(&b, "\n### %s\n\n%s Example: `%s`\n", a.Name, a.Summary, a.Example)
		header := "\n| Argument | Type | Meaning |\n| --- | --- | --- |\n"
		for _, p := range a.Params {
			if p.Kind == Page || p.StandsFor != "" {
				continue // the introduction covers them
			}
			name := "`" + p.Name + "`"
			if p.Required {
				name += " (required)"
			}
			fmt.Fprintf(&b, "%s| %s | %s | %s |\n", header, name, typeName(p), p.Doc)
			header = ""
		}
	}
	return b.String()
}

func typeName(p Param) string {
	switch {
	case p.Enum != nil:
		return "`" + strings.Join(p.Enum, "`, `") + "`"
	case p.Item != nil:
		return "list of " + typeName(*p.Item)
	case p.Fields != nil:
		var names []string
		for _, field := range p.Fields {
			names = append(names, field.Name)
		}
		return "`{" + strings.Join(names, ", ") + "}`"
	}
	if name, ok := map[Kind]string{ElementRef: "uid", URL: "URL", InputFile: "path", OutputFile: "path", OutputDir: "path"}[p.Kind]; ok {
		return name
	}
	return string(p.Type)
}
