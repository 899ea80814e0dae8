//go:build slow

package e2e

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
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
		t.Run(release, func(t *testing.T) { test(newWorld(t), release) })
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

// registry serves the worker and some tarballs, and nothing else, as the world's npm registry.
func (w *world) registry(tarballs ...string) {
	worker := filepath.Join(w.dir, "worker.tgz")
	sh(w.TB, `tar -czf "$1" -C node_modules --transform s,^chrome-devtools-mcp,package, chrome-devtools-mcp`, worker)
	for _, tarball := range append(tarballs, worker) {
		sum, file := sha512.Sum512([]byte(w.read(tarball))), "/npm/"+filepath.Base(tarball)
		var manifest args
		w.must(json.Unmarshal([]byte(sh(w.TB, `tar -xzOf "$1" package/package.json`, tarball)), &manifest))
		w.mux.HandleFunc(file, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, tarball) })
		manifest["dist"] = args{"tarball": w.url + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		w.mux.HandleFunc("/npm/"+manifest["name"].(string), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(args{"name": manifest["name"], "dist-tags": args{"latest": manifest["version"]}, "versions": args{manifest["version"].(string): manifest}})
		})
	}
	w.env["npm_config_registry"], w.env["npm_config_audit"], w.env["npm_config_update_notifier"] = w.url+"/npm/", "false", "false"
}

func (w *world) browsesWith(release, plugin string) {
	w.Helper()
	o := w.opencode(release, args{"plugin": []string{plugin}})
	o.run(browses("navigate_page", args{"url": w.url + "/login?user=ada"})) // another conversation
	s := o.run(browses("navigate_page", args{"url": w.url + "/account"}), browses("take_screenshot", nil), browses("get_css_styles", target("heading", "")))
	if !strings.Contains(s.results(), `t1 "Signed in as ada"`) || !strings.Contains(s.results(), "Screenshot") || !strings.Contains(s.results(), "font-weight") {
		w.Errorf("got %s\n%s", s.results(), s.printed[max(0, len(s.printed)-3000):])
	}
}

// withNPM leaves on the PATH what npm and the packages' launchers need, and no Go.
func (w *world) withNPM(more ...string) {
	w.bare(append(more, "node", "npm", "npx", "sh", "uname", "dirname", "readlink")...)
	w.env["TMPDIR"] = w.mkdir("npm-tmp")
}

// browsesInClaude has a real Claude Code use the login of another session.
func (c *otherClient) browsesInClaude() {
	c.Helper()
	c.agent().open(c.url + "/login?user=ada")
	c.contains(c.run(browses("navigate_page", args{"url": c.url + "/account"}), browses("get_css_styles", target("heading", ""))).results(), "Signed in as ada", "font-weight")
}

// runs returns the output of a program on the world's own PATH, which must succeed.
func (w *world) runs(program string, arguments ...string) string {
	w.Helper()
	out, err := w.command(filepath.Join(w.dir, "bin", program), arguments...).CombinedOutput()
	if err != nil {
		w.Fatalf("%s %v: %v\n%s", program, arguments, err, out)
	}
	return string(out)
}

func TestSlowPackages(t *testing.T) {
	dirs, platform := []string{t.TempDir(), t.TempDir()}, runtime.GOOS+"-"+runtime.GOARCH
	for _, dir := range dirs {
		sh(t, `go run ./tools/pack dist "$@"`, dir, platform)
	}
	sh(t, `diff -r "$1" "$2"`, dirs...)
	prefix := filepath.Join(dirs[0], "opencode-browser-mcp-"+version.Number)
	main, programs := prefix+".tgz", prefix+"-"+platform+".tgz"
	eachRelease(t, func(w *world, release string) { // which need neither Node nor Bun
		w.bare()
		w.registry(main, programs)
		w.browsesWith(release, "opencode-browser-mcp")
	})
	t.Run("one tarball", func(t *testing.T) {
		w := newWorld(t)
		w.bare()
		w.registry()
		w.browsesWith("1.19", "file:"+programs)
	})
	t.Run("npx in Claude Code", func(t *testing.T) {
		w := newWorld(t)
		w.withNPM()
		w.registry(main, programs)
		c := w.otherClient("claude")
		c.flags = []string{"--allowedTools", "mcp__browser"}
		w.equal(w.runs("npx", "-y", "opencode-browser-mcp", "--version"), version.Number+"\n")
		w.runs("claude", "mcp", "add", "browser", "--", "npx", "-y", "opencode-browser-mcp")
		c.browsesInClaude()
	})
	t.Run("a global install and its removal", func(t *testing.T) {
		w := newWorld(t)
		w.withNPM()
		w.registry(main, programs)
		w.runs("npm", "install", "--global", "--prefix", w.dir, "opencode-browser-mcp")
		w.contains(w.runs("opencode-browser", "goto", w.url+"/account"), "Signed out")
		w.contains(w.runs("opencode-browser", "install", "cursor"), "Added")
		w.contains(w.runs("opencode-browser", "uninstall", "--all"), "Removed the server", "stays in "+w.config().Browser.Profile)
		w.equal(w.count(isBroker)+w.count(isBrowser), 0)
	})
}

func TestSlowClaudeCodeTakesThePluginFromGit(t *testing.T) {
	w := newWorld(t)
	source := w.source()
	w.withNPM("go", "git", "git-upload-pack", "sed", "basename", "cat", "grep", "expr")
	w.withGo()
	w.registry()
	c := w.otherClient("claude")
	c.tools, c.flags = "mcp__plugin_shared-browser_browser__", []string{"--allowedTools", "mcp__plugin_shared-browser_browser"}
	w.env["MCP_TIMEOUT"] = fmt.Sprint(4 * patience.Milliseconds()) // it builds itself
	w.contains(w.runs("claude", "plugin", "validate", source), "passed")
	w.runs("claude", "plugin", "marketplace", "add", source)
	w.runs("claude", "plugin", "install", "shared-browser@opencode-browser-mcp")
	c.browsesInClaude()

	sub := c.script(browses("list_pages", nil))
	parent := c.run(slices.Concat([]move{browses("navigate_page", args{"url": w.url + "/account"})}, delegates("claude", sub),
		[]move{uses("Skill", args{"skill": "shared-browser:shared-browser"})})...)
	w.contains(sub.results(), "no tabs")
	w.contains(parent.results(), "Launching skill")
	w.contains(w.runs("npx", "-y", "git+file://"+source, "--version"), version.Number)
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

	cli := filepath.Join(filepath.Dir(command), "opencode-browser")
	w.must(w.command(cli, "install", "cursor").Run())
	w.must(w.command(cli, "goto", w.url+"/account").Run())
	runMake("uninstall")
	w.equal(w.count(isBroker)+w.count(isBrowser), 0)
	w.lacks(w.read(filepath.Join(w.env["HOME"], ".cursor", "mcp.json")), "opencode-browser-mcp")
	w.equal(w.read(settings), before)
	w.equal(len(files(filepath.Dir(command))), 0)
}
