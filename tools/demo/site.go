package main

import (
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
)

//go:embed site.html
var layout string

var page = template.Must(template.New("page").Parse(layout))

// site is a shop whose pages need a sign-in.
func site() http.Handler {
	mux := http.NewServeMux()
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
