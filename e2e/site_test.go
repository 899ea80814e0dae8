package e2e

import (
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// site is a web server with a sign-in, to which tests add pages.
type site struct {
	url   string
	mux   *http.ServeMux
	pages *atomic.Int64
}

func newSite(t testing.TB) *site {
	s := &site{mux: http.NewServeMux(), pages: new(atomic.Int64)}
	s.mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("user"), Path: "/", MaxAge: 3600})
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	})
	s.mux.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
		title := "Signed out"
		if cookie, err := r.Cookie("user"); err == nil {
			title = "Signed in as " + html.EscapeString(cookie.Value)
		}
		_, _ = fmt.Fprintf(w, "<!doctype html><title>%s</title><h1>%[1]s</h1>", title)
	})
	s.mux.HandleFunc("/favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	server := httptest.NewServer(s.mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL
	return s
}

// handle serves f at a new address, and returns that.
func (s *site) handle(f http.HandlerFunc) string {
	path := fmt.Sprintf("/page%d/", s.pages.Add(1))
	s.mux.HandleFunc(path, f)
	return s.url + path
}

func (s *site) serve(contentType, body string) string {
	return s.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

// page serves HTML, formatted with args if there are any, and returns its address.
func (s *site) page(body string, args ...any) string {
	if len(args) > 0 {
		body = fmt.Sprintf(body, args...)
	}
	return s.serve("text/html; charset=utf-8", "<!doctype html>"+body)
}

// signal returns an address, and a count of the requests for it.
func (s *site) signal() (string, *atomic.Int64) {
	hits := new(atomic.Int64)
	return s.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		hits.Add(1)
	}), hits
}

// crossSite returns the same address on a second site.
func crossSite(url string) string { return strings.Replace(url, "127.0.0.1", "localhost", 1) }

// freePort returns a loopback port on which nothing listens.
func freePort(w *world) string {
	w.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.must(listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// attachment serves a report.csv to download.
func (s *site) attachment(content string) string {
	return s.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		_, _ = io.WriteString(w, content)
	})
}

func filesIn(dir string) http.Handler { return http.FileServer(http.Dir(dir)) }
