package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the replies in testdata/replies")

// Each file in testdata/replies is a small site, and then a conversation with it: a line that starts with > is a call,
// and its reply follows. They show what a model reads, so that any change to that is seen in a diff.
func TestReplies(t *testing.T) {
	w := newShared(t)
	paths, _ := filepath.Glob("testdata/replies/*.txtar")
	w.equal(len(paths) > 0, true)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { w.in(t).replay(path) })
	}
}

func (w *world) replay(path string) {
	archive, err := txtar.ParseFile(path)
	w.must(err)
	server := httptest.NewServer(siteOf(archive))
	defer server.Close()
	a := w.agent()
	defer a.leave()
	actual, shown := strings.NewReplacer("http://site", server.URL), strings.NewReplacer(server.URL, "http://site")

	conversation := &archive.Files[len(archive.Files)-1]
	var now bytes.Buffer
	for line := range strings.Lines(string(conversation.Data)) {
		if call, ok := strings.CutPrefix(strings.TrimSpace(line), "> "); ok {
			action, arguments, _ := strings.Cut(call, " ")
			said := a.try(action, json.RawMessage(actual.Replace(arguments))).text
			fmt.Fprintf(&now, "> %s\n%s\n\n", call, requestTag.ReplaceAllString(shown.Replace(said), " (request ID)"))
		}
	}
	if *update {
		conversation.Data = now.Bytes()
		w.must(os.WriteFile(path, txtar.Format(archive), 0o644))
	} else if difference := diff.Diff(path, conversation.Data, "now", now.Bytes()); difference != nil {
		w.Errorf("if this is meant, run `go test ./e2e -run TestReplies -update`:\n%s", difference)
	}
}

var requestTag = regexp.MustCompile(` \(request \w{8}\)`)

// siteOf serves an archive's files. Any other address fails with 500, but for an icon's.
func siteOf(archive *txtar.Archive) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		for _, f := range archive.Files {
			if r.URL.Path == "/"+f.Name || r.URL.Path == "/" && f.Name == "index.html" {
				rw.Header().Set("Content-Type", mime.TypeByExtension(filepath.Ext(f.Name)))
				_, _ = rw.Write(bytes.ReplaceAll(f.Data, []byte("http://other"), []byte(crossSite("http://"+r.Host))))
				return
			}
		}
		if r.URL.Path != "/favicon.ico" {
			rw.WriteHeader(http.StatusInternalServerError)
		}
	}
}
