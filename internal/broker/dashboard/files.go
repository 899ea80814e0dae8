package dashboard

import (
	"crypto/subtle"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

// files serves the journal's screenshots, and the downloads that a take-over has offered. It is safe for concurrent use.
type files struct {
	// key is in their addresses. It is not the token, since a browser remembers where a download came from.
	key string
	// offered has each download's path, by its ID.
	offered sync.Map
}

const filesPath = "/files/"

// base starts each file's address.
func (f *files) base() string { return filesPath + f.key + "/" }

// offer is a download as the page gets it.
type offer struct {
	Name  string `json:"name"`
	State string `json:"state"`
	URL   string `json:"url,omitempty"`
}

func (f *files) offer(d cdp.Download) offer {
	if d.Path == "" {
		return offer{Name: d.Name, State: d.State}
	}
	f.offered.Store(d.ID, d.Path)
	return offer{d.Name, d.State, f.base() + d.ID}
}

func (f *files) serve(w http.ResponseWriter, r *http.Request, j *journal.Journal) {
	key, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, filesPath), "/")
	if subtle.ConstantTimeCompare([]byte(key), []byte(f.key)) != 1 {
		http.Error(w, "forbidden", http.StatusForbidden)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if picture := j.Picture(name); picture != nil {
		_, _ = w.Write(picture) // whose type is told by its bytes
		return
	}
	path, _ := f.offered.Load(name)
	found, _ := path.(string)
	file, err := os.Open(found)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer func() { _ = file.Close() }()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(found)}))
	http.ServeContent(w, r, "", time.Time{}, file)
}
