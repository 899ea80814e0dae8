//go:build slow

package e2e

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
)

var releases = []string{"1.18", "1.19", "2.2"}

func TestSlowOlderOpenCode(t *testing.T) { testPlugin(t, "1.18", "1.19") }

func TestSlowOlderOpenCodeEnforcesProfiles(t *testing.T) { testProfiles(t, "1.18") }

func eachRelease(t *testing.T, test func(w *world, release string)) {
	for _, release := range releases {
		t.Run(release, func(t *testing.T) { test(newHeadless(t), release) })
	}
}

// OpenCode 1 gives up on a call that has been silent for its timeout, which is made short here.
func TestSlowProgressKeepsALongCallAlive(t *testing.T) {
	eachRelease(t, func(w *world, release string) {
		s := w.opencode(release, args{"experimental": args{"mcp_timeout": 12000}}).run(
			browses("navigate_page", args{"url": w.url + "/account"}),
			browses("evaluate_script", args{"function": "() => new Promise(done => setTimeout(done, 20000, 'worth the wait'))"}),
		)
		w.contains(s.results(), `"worth the wait"`)
	})
}

// sh runs a script in the checkout, with the developer's own environment.
func sh(t testing.TB, script string, arguments ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, arguments...)...)
	cmd.Dir = repo
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// bare leaves on the PATH only the browser and the named programs.
func (w *world) bare(programs ...string) {
	w.standIn("chromium", "")
	for _, name := range programs {
		path, err := exec.LookPath(name)
		w.must(err)
		w.must(os.Symlink(path, filepath.Join(w.dir, "bin", name)))
	}
	w.env["PATH"] = filepath.Join(w.dir, "bin")
}

// withGo lets the world build, from the modules that the checkout has already.
func (w *world) withGo() {
	w.env["GOPROXY"], w.env["GOFLAGS"], w.env["GOTELEMETRY"] = "off", "-modcacherw", "off"
	for _, name := range []string{"GOMODCACHE", "GOCACHE"} {
		w.env[name] = sh(w.TB, "go env "+name)
	}
}

// registry serves the worker, and nothing else, as the world's npm registry.
func (w *world) registry() {
	tarball := filepath.Join(w.dir, "worker.tgz")
	sh(w.TB, `tar -czf "$1" -C node_modules --transform s,^chrome-devtools-mcp,package, chrome-devtools-mcp`, tarball)
	sum := sha512.Sum512([]byte(w.read(tarball)))
	var manifest args
	w.must(json.Unmarshal([]byte(w.read(filepath.Join(repo, "node_modules", "chrome-devtools-mcp", "package.json"))), &manifest))
	w.mux.HandleFunc("/npm/worker.tgz", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, tarball) })
	manifest["dist"] = args{"tarball": w.url + "/npm/worker.tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
	w.mux.HandleFunc("/npm/chrome-devtools-mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(args{"name": manifest["name"], "dist-tags": args{"latest": manifest["version"]}, "versions": args{manifest["version"].(string): manifest}})
	})
	w.env["npm_config_registry"], w.env["npm_config_audit"] = w.url+"/npm/", "false"
}

func (w *world) browsesWith(release, plugin string) {
	w.Helper()
	s := w.opencode(release, args{"plugin": []string{plugin}}).run(browses("navigate_page", args{"url": w.url + "/account"}), browses("take_screenshot", nil),
		browses("get_css_styles", target("heading", "")))
	if !strings.Contains(s.results(), `t1 "Signed out"`) || !strings.Contains(s.results(), "Screenshot") || !strings.Contains(s.results(), "font-weight") {
		w.Errorf("got %s\n%s", s.results(), s.printed[max(0, len(s.printed)-3000):])
	}
}

func TestSlowTarballsNeedNeitherNodeNorBun(t *testing.T) {
	dirs, platform := []string{t.TempDir(), t.TempDir()}, runtime.GOOS+"-"+runtime.GOARCH
	for _, dir := range dirs {
		sh(t, `go run ./tools/pack dist "$@"`, dir, platform)
	}
	sh(t, `diff -r "$1" "$2"`, dirs...)
	prefix := filepath.Join(dirs[0], "opencode-browser-mcp-"+version.Number)
	if got := sh(t, `tar -xzf "$1" -C "$2"; ln -s package/bin/opencode-browser "$2/link"; "$2/link" version`, prefix+".tgz", dirs[1]); got != version.Number {
		t.Errorf("the release's command printed %s", got)
	}
	eachRelease(t, func(w *world, release string) {
		w.bare()
		w.registry()
		w.browsesWith(release, "file:"+prefix+map[bool]string{true: "", false: "-" + platform}[release == "1.18"]+".tgz")
	})
}

// source makes a repository of the checkout as it is now.
func (w *world) source() string {
	dir := w.mkdir("source")
	sh(w.TB, `git ls-files -co --exclude-standard | tar -c --ignore-failed-read -T - | tar -xC "$1"
		cd "$1"; git init -q; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm source`, dir)
	return dir
}

func TestSlowGitURLBuildsItself(t *testing.T) {
	eachRelease(t, func(w *world, release string) {
		w.bare("go", "git", "git-upload-pack", "sh", "sed", "basename", "dirname", "uname", "cat", "grep", "expr")
		w.withGo()
		w.registry()
		w.browsesWith(release, "git+file://"+w.source())
	})
}

func TestSlowCheckoutBuildsOnceOrAsksForGo(t *testing.T) {
	w := newHeadless(t)
	source, builds := w.source(), filepath.Join(w.dir, "builds")
	goProgram, err := exec.LookPath("go")
	w.must(err)
	w.bare()
	w.registry()
	o := w.opencode("1.19", args{"plugin": []string{source}})
	w.contains(o.run().printed, "needs Go")

	w.withGo()
	w.program("go", "echo >> "+builds+"; exec "+goProgram+` "$@"`)
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			w.contains(o.run(browses("navigate_page", args{"url": w.url + "/account"})).results(), "Signed out")
		})
	}
	both.Wait()
	w.equal(len(w.read(builds)), 2) // the adapter and the broker
}

func TestSlowInstallAndUninstall(t *testing.T) {
	w := newHeadless(t)
	o := w.opencode("1.19", args{"plugin": []string{}})
	settings := filepath.Join(w.env["HOME"], ".config", "opencode", "opencode.json")
	w.write(settings, "// Mine.\n"+strings.Replace(w.read(settings), `"plugin":[],`, "", 1))
	before := w.read(settings)
	w.withGo()
	runMake := func(target string) {
		if out, err := w.command("make", "-C", repo, target).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	runMake("install")
	w.contains(o.run(browses("navigate_page", args{"url": w.url + "/account"})).results(), "Signed out")
	command := filepath.Join(w.env["HOME"], ".local", "bin", "opencode-browser-mcp")
	a := w.connect(connection{command: []string{command}})
	w.contains(a.open(w.url+"/account"), "Signed out")
	a.leave()
	w.env["OPENCODE_BIN"] = o.program
	c := caller{w.connect(connection{command: []string{filepath.Join(filepath.Dir(command), "opencode-gateway"), "stdio"}})}
	s := o.script(browses("navigate_page", args{"url": w.url + "/account"}))
	c.ok("delegate_task", args{"task": s.prompt, "agent": "browser"})
	w.contains(s.results(), "Signed out")
	c.leave()

	runMake("uninstall")
	w.equal(w.read(settings), before)
	w.equal(len(files(filepath.Dir(command))), 0)
}
