//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// serveApp runs a server by a shell's command, which finds its port in $PORT, and returns its address.
func (w *world) serveApp(dir, script string) string {
	apps, port := filepath.Join(repo, "e2e", "apps"), freePort(w)
	cmd := w.command("sh", "-c", "exec "+script)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(cmd.Env, "PORT="+port, "TMPDIR="+w.mkdir("tmp-"+port), "NEXT_TELEMETRY_DISABLED=1", fmt.Sprintf("NODE_OPTIONS=--require %q", filepath.Join(apps, "offline.cjs")),
		"PATH="+strings.Join([]string{filepath.Join(apps, "node_modules", ".bin"), filepath.Join(apps, ".jupyter", "bin"), w.env["PATH"]}, ":"))
	w.spawn(cmd)
	w.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	w.eventually(script, func() bool {
		response, err := http.Get("http://127.0.0.1:" + port)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return "http://127.0.0.1:" + port
}

// devServer starts that of one of the apps.
func (w *world) devServer(app string) string {
	script := "vite --host 127.0.0.1 --port $PORT"
	if app == "next" {
		script = "next dev -H 127.0.0.1 -p $PORT"
	}
	return w.serveApp(filepath.Join(repo, "e2e", "apps", app), "npm exec --no --offline -- "+script)
}

func TestSlowInspectFindsTheSourceInRealApps(t *testing.T) {
	for app, files := range map[string][3]string{
		"react18": {"src/Cart.jsx", "src/main.jsx", "src/cart.css"},
		"react19": {"src/Cart.jsx", "src/main.jsx", "src/cart.css"},
		"next":    {"app/Cart.jsx", "app/page.jsx", "app/cart.css"},
		"vue":     {"src/Cart.vue", "src/App.vue", "src/Cart.vue"},
		"svelte":  {"src/Cart.svelte", "src/App.svelte", "src/Cart.svelte"},
	} {
		t.Run(app, func(t *testing.T) {
			w, apps := newShared(t), filepath.Join(repo, "e2e", "apps")
			place := func(file, code string) string { // as from the top of a repository that has several apps
				before, _, found := strings.Cut(w.read(filepath.Join(apps, app, file)), code)
				w.equal(found, true)
				return fmt.Sprintf("%s/%s:%d", app, file, strings.Count(before, "\n")+1)
			}
			cart, parent, css := files[0], files[1], files[2]
			a := w.connect(connection{dir: apps})
			a.open(w.devServer(app))
			a.do("wait_for", args{"function": `Reflect.ownKeys(document.querySelector(".pay")).length`, "timeout": patience.Milliseconds()})
			said := a.do("inspect", target("button", "Pay"))
			w.contains(said, `<button.pay> "Pay", 200x`, "Source: "+place(cart, `"pay"`)+" in Cart, used at "+place(parent, "<Cart")+" in App",
				"- click: "+place(cart, "async function pay")+"\nCSS", "{ width: 200px } "+place(css, ".pay {"))
			w.lacks(said, "navy") // a button has a colour of the browser's
			w.contains(a.do("inspect", args{"target": "Open"}), "Source: "+place(cart, "<p>"), "{ color: navy } "+place(css, ".cart {")+", inherited")
			if app == "next" {
				w.contains(a.do("inspect", target("heading", "Shop")), "Source: "+place(parent, "<h1>")+" in App")
			}
			a.do("click", target("button", "Pay"))
			request := w.match(`reqid=(\d+) GET \S+/pay `, a.do("list_network_requests", args{"url": "/pay"}))
			w.contains(a.do("get_network_request", args{"reqid": request}), "### Sent by\nat pay ("+place(cart, "await fetch")+":")

			file := filepath.Join(apps, app, cart)
			before := w.read(file)
			defer w.write(file, before)
			w.write(file, strings.Replace(strings.Replace(before, "\n", "\n\n\n\n", 1), ">Back<", ">Return<", 1))
			a.do("wait_for", args{"text": "Return", "timeout": patience.Milliseconds()})
			w.contains(a.do("inspect", target("button", "Pay")), "Source: "+place(cart, `"pay"`)+" in Cart")
			whole := a.do("inspect", args{"target": args{"selector": ".cart"}})
			if !strings.Contains(whole, "Source: "+place(cart, "<section")+" ") {
				w.contains(app+whole, "react18", cart+" (line unknown)")
			}

			if app == "react19" {
				w.write(file, before+"const = 1\n")
				a.do("wait_for", args{"text": "Unexpected token", "timeout": patience.Milliseconds()})
				overlay := a.do("take_snapshot", nil)
				w.contains(overlay, fmt.Sprintf("%s:%d", cart, strings.Count(before, "\n")+1))
				w.equal(strings.Count(overlay, "node_modules"), 1) // of its stack
			}
		})
	}
}
