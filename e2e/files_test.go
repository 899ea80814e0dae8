package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

// saving has, for each argument that names a file to write, a call that writes it. The file is FILE.
var saving = map[string]args{
	"take_snapshot filePath":               {},
	"read_page filePath":                   {},
	"read_table filePath":                  {"target": args{"role": "list"}},
	"take_screenshot filePath":             {},
	"save_pdf filePath":                    {},
	"evaluate_script filePath":             {"function": "() => ({ ...localStorage })"},
	"get_network_request requestFilePath":  {"reqid": 2},
	"get_network_request responseFilePath": {"reqid": 2},
	"save_har filePath":                    {},
	"export_flow filePath":                 {},
	"screencast_start filePath":            {},
	"performance_start_trace filePath":     {},
	"performance_stop_trace filePath":      {},
	"lighthouse_audit outputDirPath":       {"mode": "snapshot"},
	"take_heapsnapshot filePath":           {},
}

func TestEveryActionThatSavesPassesTheGateAndTheMasker(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	api := w.serve("application/json", `{"refresh_token": "Qzx7-refresh"}`)
	url := w.page(`<h1>Hello</h1><ul><li>One</ul><script src=data:,></script><script>const secret = new URLSearchParams(location.search).get("access_token")
		localStorage.apiKey = secret
		fetch("%s", {method: "POST", headers: {"X-Auth-Token": secret}, body: JSON.stringify({password: secret})}).then((r) => r.text())</script>`, api)
	a.open(url + "?access_token=Qzx7-access")
	for _, act := range action.All() {
		for _, p := range act.Params {
			if p.Kind != action.OutputFile && p.Kind != action.OutputDir {
				continue
			}
			given, ok := saving[act.Name+" "+p.Name]
			if !ok {
				t.Fatalf("%s's %s has no call in this test", act.Name, p.Name)
			}
			given = maps.Clone(given)
			extension := cmp.Or(map[string]string{"screencast_start": ".mp4", "take_heapsnapshot": ".heapsnapshot"}[act.Name], ".json")
			path := filepath.Join(w.project, act.Name+p.Name+extension)
			if given[p.Name] = path; p.Kind == action.OutputDir {
				path = filepath.Join(path, "report.json")
			}
			if given["reqid"] != nil {
				given["reqid"] = a.requestTo("POST")
			}
			w.write(path, "the person's")
			w.contains(a.fails("FILE_EXISTS", act.Name, given), `"overwrite":true`)
			w.equal(w.read(path), "the person's")

			if act.Name == "performance_stop_trace" {
				a.do("performance_start_trace", args{"autoStop": false})
			}
			given["overwrite"] = true
			said := a.do(act.Name, given)
			if act.Name == "screencast_start" {
				a.eval("document.body.append('a change')")
				said = a.do("screencast_stop", nil)
			}
			w.equal(w.read(w.match(`is kept in "(.*)"`, said)), "the person's")
			w.lacks(said+w.read(path), "the person's")
			if act.Name != "take_heapsnapshot" { // whose strings have no names
				w.lacks(said+w.read(path), "Qzx7")
			}
		}
	}
}

func TestASessionReplacesOnlyWhatItWroteAndNobodyHasChanged(t *testing.T) {
	w := newWorld(t)
	a, b, path := w.agent(), w.agent(), filepath.Join(w.project, "page.txt")
	url, hits := w.signal()
	save := args{"filePath": "page.txt"}
	a.open(w.url + "/account")
	b.open(w.url + "/account")
	a.do("take_snapshot", save)
	w.lacks(a.do("take_snapshot", save), "kept")
	b.fails("FILE_EXISTS", "take_snapshot", save)
	w.must(os.Symlink(path, filepath.Join(w.project, "link.txt")))
	b.fails("FILE_EXISTS", "take_snapshot", args{"filePath": "link.txt"})

	w.write(path, strings.ToUpper(w.read(path)))
	w.contains(w.coded("FILE_EXISTS", a.steps("navigate_page", args{"url": url}, "take_snapshot", save)), "none ran")
	w.equal(hits.Load(), int64(0))

	w.cli("call", "--session", "shell", "navigate_page", `{"url": "about:blank"}`)
	w.cli("call", "--session", "shell", "take_snapshot", `{"filePath": "page.txt"}`)
	w.contains(w.read(path), "about:blank")
	w.cli("release", "shell")
}

func TestTheHomeDirectoryIsNoProject(t *testing.T) {
	w := newWorld(t)
	home := w.env["HOME"]
	w.set("FILE_ROOTS=" + filepath.Join(home, "shared"))
	for _, name := range []string{".config/gh/hosts.yml", ".bashrc", "shared/a.txt"} {
		w.write(filepath.Join(home, name), "the person's")
	}
	for i, c := range []connection{{dir: home}, {dir: "/"}, {dir: w.dir}, {roots: []string{home}}} {
		a := w.connect(c)
		a.open(w.page(`<input type=file aria-label=File>`))
		upload := func(name string) args {
			return args{"target": args{"name": "File"}, "filePaths": filepath.Join(home, name)}
		}
		w.contains(a.fails("PATH_DENIED", "upload_file", upload(".config/gh/hosts.yml")), "no project")
		a.fails("PATH_DENIED", "navigate_page", args{"url": "file://" + filepath.Join(home, ".bashrc")})
		a.fails("PATH_DENIED", "take_snapshot", args{"filePath": "~/.bashrc", "overwrite": true})
		a.fails("PATH_DENIED", "take_snapshot", args{"filePath": "~/.profile"})
		a.do("upload_file", upload("shared/a.txt"))
		a.do("take_snapshot", args{"filePath": filepath.Join(w.env["TMPDIR"], fmt.Sprint(i))})
		w.must(os.Remove(filepath.Join(w.env["TMPDIR"], fmt.Sprint(i))))
	}
}
