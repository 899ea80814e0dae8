package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
)

//go:embed site.html
var layout string

var page = template.Must(template.New("page").Parse(layout))

// writeStyles saves the cart's style sheet, which stands for a project's source.
func writeStyles(dir, width string) error {
	css := "body { font: 18px system-ui, sans-serif }\n.total { " + width + " }\n"
	return cmp.Or(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "cart.css"), []byte(css), 0o644))
}

// site is a shop whose pages need a sign-in, but for its cart. dir has that one's style sheet.
func site(dir string) http.Handler {
	mux, styles := http.NewServeMux(), path.Join("/", dir, "cart.css")
	mux.HandleFunc("GET "+styles, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		http.ServeFile(w, r, filepath.Join(dir, "cart.css"))
	})
	mux.HandleFunc("GET /cart", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><title>Cart</title><link rel=stylesheet href=%q><h1>Cart</h1><p class=total>Total: 42 euros`, styles)
	})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: url.QueryEscape(r.FormValue("email")), Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/orders", http.StatusSeeOther)
	})
	for path, title := range map[string]string{"/orders": "Orders", "/invoices": "Invoices"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			data := struct{ Title, User string }{Title: "Sign in"}
			if cookie, err := r.Cookie("user"); err == nil {
				data.User, _ = url.QueryUnescape(cookie.Value)
				data.Title = title
			}
			_ = page.Execute(w, data)
		})
	}
	return mux
}
