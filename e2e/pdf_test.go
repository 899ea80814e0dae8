package e2e

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// printed returns a PDF of some HTML.
func (a *agent) printed(html string) string {
	a.Helper()
	a.open(a.page(html))
	return a.read(strings.TrimPrefix(a.do("save_pdf", nil), "Saved to "))
}

// servedOnce serves a PDF that no cache may keep. A second request for it fails the test.
func (a *agent) servedOnce(pdf string) string {
	var served atomic.Bool
	return a.handle(func(w http.ResponseWriter, r *http.Request) {
		if served.Swap(true) {
			a.Errorf("the PDF was asked for again, by %s", r.Method)
		}
		w.Header().Set("Content-Type", "application/pdf")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, pdf)
	})
}

func TestSlowPDFsAreRead(t *testing.T) {
	const threePages = `<h1>Invoice 7</h1><p style="break-before:page">Total: 12 €<p style="break-before:page">Thank you`
	savedIn := func(a *agent, reply string) string { return a.read(a.match(`Saved to (\S+\.pdf)`, reply)) }
	inOneBrowser(newShared(t), map[string]func(*agent){
		"by pages": func(a *agent) {
			pdf := a.printed(threePages)
			a.contains(a.open(a.servedOnce(pdf)), "a PDF")
			whole := a.do("read_page", nil)
			a.contains(whole, "# Page 1 of 3\n\nInvoice 7", "Total: 12 €", "Thank you")
			a.equal(savedIn(a, whole) == pdf, true)
			a.equal(savedIn(a, a.do("take_snapshot", nil)) == pdf, true)
			a.equal(savedIn(a, a.do("save_pdf", nil)) == pdf, true)
			a.lacks(a.do("read_page", args{"pages": "2-3"}), "Invoice")
			a.contains(a.do("read_page", args{"pages": "3-2"}), "Page 2 of", "Page 3 of")
			a.lacks(a.do("read_page", args{"find": "total"}), "Invoice", "Thank")
			a.do("read_page", args{"pages": 3, "filePath": "last.md"})
			a.equal(a.read(filepath.Join(a.project, "last.md")), "# Page 3 of 3\n\nThank you\n")
			a.contains(a.fails("INVALID_ARGUMENTS", "read_page", args{"pages": "4-"}), "has 3 page")
			a.contains(a.fails("INVALID_ARGUMENTS", "read_page", args{"pages": "two"}), `"2-4"`)
		},
		"that answers a form": func(a *agent) {
			pdf := a.printed(threePages)
			a.open(a.page(`<form method=post action=%q><button>Make</button></form>`, a.servedOnce(pdf)))
			a.click(`button "Make"`)
			read := a.do("read_page", nil)
			a.contains(read, "Invoice 7")
			a.equal(savedIn(a, read) == pdf, true)
		},
		"in a frame": func(a *agent) {
			pdf := a.printed(threePages)
			for _, holder := range []string{`<iframe src=%q></iframe>`, `<embed type=application/pdf src=%q>`} {
				for _, address := range []string{a.servedOnce(pdf), crossSite(a.servedOnce(pdf))} {
					a.open(a.page(`<h1>Preview</h1>`+holder, address))
					a.eventually("the viewer", func() bool { return strings.Contains(a.do("take_snapshot", nil), "shows a PDF") })
					read := a.do("read_page", nil)
					a.contains(read, "# Preview", "Invoice 7")
					a.equal(savedIn(a, read) == pdf, true)
					a.lacks(a.do("read_page", args{"root": "iframe, embed", "pages": "2"}), "Preview", "Invoice")
				}
			}
		},
		"that a script has made, or that is a file": func(a *agent) {
			pdf := a.printed(threePages)
			a.open(a.page(`<button onclick="fetch('%s').then(r => r.blob()).then(b => location = window.URL.createObjectURL(b))">Show</button>`, a.servedOnce(pdf)))
			a.hears(a.click(`button "Show"`), "blob:")
			a.contains(a.do("read_page", nil), "Invoice 7")
			a.write(filepath.Join(a.project, "own.pdf"), pdf)
			a.open("file://" + filepath.Join(a.project, "own.pdf"))
			a.contains(a.do("read_page", nil), "Invoice 7")
		},
		"or the reason is given": func(a *agent) {
			pdf := a.printed(threePages)
			lock := "/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <" + strings.Repeat("ab", 32) + "> /U <" + strings.Repeat("cd", 32) + ">>> /Root"
			for reason, file := range map[string]string{
				"is encrypted": strings.Replace(pdf, "/Root", lock, 1),
				"is damaged":   pdf[:20] + strings.Repeat("x", 500) + "%%EOF",
				"are scanned":  a.printed(`<canvas id=c></canvas><script>c.getContext("2d").fillRect(0, 0, 50, 50)</script>`),
			} {
				a.open(a.servedOnce(file))
				a.contains(a.fails("ACTION_FAILED", "read_page", nil), reason, "Saved to ")
			}
		},
		"and printed on the page's own paper": func(a *agent) {
			a.contains(a.printed(`<style>@page {size: A5}</style>Small`), "/MediaBox [0 0 420 59")
		},
	})
}
