package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The page's helpers and the dashboard have their tests beside them, as NAME.test.js.
func TestModulesThatNeedADocument(t *testing.T) {
	a := newShared(t).agent()
	for _, dir := range []string{"/internal/", "/e2e/testdata/"} {
		a.mux.Handle(dir, http.FileServer(http.Dir(repo)))
	}
	a.open(a.page("<body>"))
	paths := slices.DeleteFunc(files(filepath.Join(repo, "internal")), func(path string) bool { return !strings.HasSuffix(path, ".test.js") })
	a.equal(len(paths) > 0, true)
	for _, path := range paths {
		file := strings.TrimPrefix(path, repo)
		var results []struct{ Name, Failure string }
		a.must(json.Unmarshal([]byte(a.eval(fmt.Sprintf(`(await import('/e2e/testdata/harness.js')).runAll(%q)`, file))), &results))
		if len(results) == 0 {
			t.Errorf("%s has no test", file)
		}
		for _, r := range results {
			if r.Failure != "" {
				t.Errorf("%s: %s:\n%s", file, r.Name, r.Failure)
			}
		}
	}
}
