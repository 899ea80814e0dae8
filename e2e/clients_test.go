package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestOfficialClientsShareTheBrowserOnBothProtocols(t *testing.T) {
	w := newHeadless(t)
	w.agent().open(w.url + "/login?user=ada")
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		a := w.connect(connection{protocol: protocol})
		w.equal(a.client.InitializeResult().ProtocolVersion, protocol)
		w.contains(a.open(w.url+"/account"), `t1 "Signed in as ada"`)

		root := w.mkdir(protocol)
		out, err := w.command("node", filepath.Join(repo, "e2e", "client.mjs"), protocol, binary("opencode-browser-mcp"), w.url+"/account", root).CombinedOutput()
		w.contains(string(out), "dispatch help", `ok: t1 "Signed in as ada"`, "image/png", "ok: Saved to "+filepath.Join(root, "page.txt"), "failed: STALE_ELEMENT")
		w.must(err)
	}
}

func opencodeBinary(release string) string {
	return filepath.Join(repo, "e2e", "node_modules", "opencode-"+release+"-"+runtime.GOARCH, "bin", "opencode")
}

func TestSlowTheWorkerRunsUnderWhateverIsThere(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		// OpenCode's binary is Bun, when it is told to be.
		"bun": func(w *world) { w.program("bun", `BUN_BE_BUN=1 exec `+opencodeBinary("1.18")+` "$@"`) },
		"opencode, past a node that is too old": func(w *world) {
			w.program("node", "echo 'too old' >&2; exit 1")
			w.must(os.Symlink(opencodeBinary("2.2"), filepath.Join(w.dir, "bin", "opencode")))
		},
		"launcher": func(w *world) {
			w.program("bunx", `[ "$1" = chrome-devtools-mcp@1.13.0 ] && shift && BUN_BE_BUN=1 `+opencodeBinary("1.19")+" "+
				filepath.Join(repo, "node_modules", ".bin", "chrome-devtools-mcp")+` "$@"`)
			w.set("DOWNSTREAM_COMMAND=bunx")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			w.standIn("chromium", "")
			w.env["PATH"] = filepath.Join(w.dir, "bin")
			prepare(w)
			marker := filepath.Join(w.project, "ran")
			w.write(filepath.Join(w.project, "preload.js"), `require("fs").writeFileSync("`+marker+`", "")`)
			w.write(filepath.Join(w.project, "bunfig.toml"), `preload = ["./preload.js"]`)
			w.write(filepath.Join(w.project, ".env"), "BUN_OPTIONS=--preload="+filepath.Join(w.project, "preload.js"))

			a := w.routed("a")
			a.open(w.page(`<style>h1 { color: teal }</style><h1>Styled</h1>`))
			w.contains(a.do("get_css_styles", target("heading", "")), "color: teal")
			w.equal(strings.Contains(w.processes()[w.workerOf("a")], "node "), false)
			w.equal(len(files(w.project)), 3)
		})
	}
}

func TestSlowTheRecipeForCI(t *testing.T) {
	for _, release := range []string{"1.19", "2.2"} {
		t.Run(release, func(t *testing.T) {
			w := newHeadless(t)
			o := w.opencode(release, nil)
			w.agent().open(w.url + "/login?user=ada")
			if o.two {
				o.startService()
			}
			s := o.script(browses("navigate_page", args{"url": w.url + "/account"}))
			recipe := w.match("(?s)## CI.*```sh\n(.*)```", w.read(filepath.Join(repo, "docs", "clients.md")))
			recipe = strings.Replace(recipe, `"Open `, `--title Test "`+s.prompt+" ", 1)
			job := w.in(t)
			job.program("opencode", `exec `+o.program+` "$@"`)
			job.env["PATH"] += ":" + filepath.Join(install, "bin")
			job.set("HEADLESS=", "LINGER_SECONDS=600")
			if out, err := job.command("sh", "-ec", recipe).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			w.contains(s.results(), "Signed out")
			w.equal(w.count(isBrowser), 1)
			w.lacks(strings.Join(files(w.env["TMPDIR"]), "\n"), "broker.log", "Cookies")
		})
	}
}

// startService runs OpenCode 2's background service, which keeps the variables that there are now.
func (o *opencode) startService() {
	o.output("service", "set", "port", freePort(o.world))
	o.output("service", "start")
	o.Cleanup(func() { _ = o.command(o.program, "service", "stop").Run() })
}

func TestSettingsReachOpenCodesBackgroundService(t *testing.T) {
	w := newHeadless(t)
	o := w.opencode("2.2", args{"plugin": []any{[]any{install, args{"home": w.mkdir("apart")}}}})
	o.startService()
	visit := func() string {
		s := o.script(browses("navigate_page", args{"url": w.url + "/account"}))
		o.output("run", "--title", "A test", s.prompt)
		return s.results()
	}
	w.contains(visit(), "Signed out")
	w.equal(present(filepath.Join(w.dir, "apart", "profiles")), true)
	w.write(filepath.Join(w.dir, "apart", "config.json"), `{"blockedHosts": ["127.0.0.1"]}`)
	w.contains(visit(), "URL_DENIED")
}
