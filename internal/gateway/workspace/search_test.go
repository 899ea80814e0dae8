package workspace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSearchFindsOnlyWhatMayBeRead(t *testing.T) {
	w := furnished(t)
	search := func(mode, query string) string {
		found := w.Search(t.Context(), mode, query, 9)
		var paths []string
		for _, m := range found.Matches {
			paths = append(paths, m.Path)
		}
		return fmt.Sprintf("%q %v", slices.Sorted(slices.Values(paths)), found.Truncated)
	}
	check := func(everything string) {
		t.Helper()
		for _, c := range [][3]string{
			{"text", "PUBLIC", everything}, {"text", "hush", `[] false`}, {"files", "env", `[".env.example"] false`}, {"files", "**/*.YML", `["conf/dev.yml"] false`},
		} {
			if got := search(c[0], c[1]); got != c[2] {
				t.Errorf("got %s, want %s", got, c[2])
			}
		}
	}
	check(`[".env.example" "a.txt" "conf/dev.yml" "sub/b.txt" "é \n.txt"] false`)

	if err := errors.Join(os.RemoveAll(filepath.Join(w.Dir, ".git")), exec.Command("git", "init", "-q", w.Dir).Run(), os.WriteFile(filepath.Join(w.Dir, ".gitignore"), []byte("sub/\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	check(`[".env.example" "a.txt" "conf/dev.yml" "é \n.txt"] false`)
	if err := exec.Command("git", "init", "-q", filepath.Join(w.Dir, "conf")).Run(); err != nil {
		t.Fatal(err)
	}
	check(`[".env.example" "a.txt" "conf/dev.yml" "é \n.txt"] false`)
	if got := excerpt(strings.Repeat("İ", 500)+"Needle"+strings.Repeat("x", 500), "needle"); !strings.Contains(got, "Needle") {
		t.Errorf("got %s", got)
	}
	if found := w.Search(t.Context(), "text", "public", 2); len(found.Matches) != 2 || !found.Truncated {
		t.Errorf("got %+v", found)
	}
}

func TestSearchReadsLargeFilesAndGroupsOfDeclarations(t *testing.T) {
	w := furnished(t)
	for name, content := range map[string]string{
		"large.txt":  strings.Repeat(strings.Repeat("x", 1024)+"\n", 300) + "needle\n",
		"latin1.txt": "caf\xe9 needle",
		"object.bin": "needle\n\x00",
		"pins.go":    "const ( // pins\r\n\t// pinA is first.\r\n\tpinA = iota\r\n\tpinB\r\n)\r\nfunc f() {\r\n\tpinC = 1\r\n}\r\n",
	} {
		if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := []Match{{"large.txt", 301, "needle", ""}, {"latin1.txt", 1, "caf\uFFFD needle", ""}}
	if got := w.Search(t.Context(), "text", "needle", 9).Matches; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	want = []Match{{"pins.go", 3, "pinA = iota", "pinA"}, {"pins.go", 4, "pinB", "pinB"}}
	if got := w.Search(t.Context(), "symbols", "pin", 9).Matches; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestDeclared(t *testing.T) {
	for line, want := range map[string]string{
		"func (s *Server) Start(ctx context.Context) error {": "Start",
		"type Run struct {":                          "Run",
		"var ErrBusy = errors.New(\"busy\")\n":       "ErrBusy",
		"export default async function load(id) {":   "load",
		"export const Button: FC = () => null":       "Button",
		"  async render(props) {":                    "render",
		"    def __init__(self):":                    "__init__",
		"pub(crate) fn parse<T>(s: &str) -> T {":     "parse",
		"  public static void main(String[] args) {": "main",
		"static char *Pool::take(int n) {":           "take",
		"  const local = 1":                          "",
		"  if (ready) {":                             "",
		"  } else if (ready) {":                      "",
		"  start(server);":                           "",
		"// the function start is called":            "",
	} {
		if got := declared(line, false); got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
