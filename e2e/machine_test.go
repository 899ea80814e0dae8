package e2e

import (
	"crypto/sha256"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func (w *world) chromium() string {
	path, err := exec.LookPath("chromium")
	w.must(err)
	return path
}

// only leaves nothing on the PATH but the world's own programs and Node.
func (w *world) only() {
	node, err := exec.LookPath("node")
	w.must(err)
	w.must(os.Symlink(node, filepath.Join(w.dir, "bin", "node")))
	w.env["PATH"] = filepath.Join(w.dir, "bin")
}

// standIn is Chromium under the name of a browser that cannot be installed here.
func (w *world) standIn(name, comment string) string {
	return w.program(name, "# "+comment+"\nPATH='"+os.Getenv("PATH")+"' exec "+w.chromium()+` "$@"`)
}

func TestAWindowOpensOnAnyDisplayThatCanBeFound(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"X11":     func(w *world) { w.display() },
		"Wayland": func(w *world) { w.wayland(); w.login("DISPLAY=:not-this-one") },
		"login session": func(w *world) {
			w.login("DISPLAY="+w.display(), `GTK_THEME=$'two words'`, "API_KEY=secret")
			delete(w.env, "DISPLAY")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			prepare(w)
			w.env["XCURSOR_SIZE"], w.env["OTHER_KEY"] = "48", "secret"
			environment := filepath.Join(w.dir, "environment")
			w.program("chromium", "env > "+environment+"; exec "+w.chromium()+` "$@"`)
			a := w.agent()
			a.open(w.page(`<body style="background: rgb(1, 2, 3)">`))
			w.lacks(a.eval("navigator.userAgent"), "Headless")
			w.equal(colourOf(a.screenshot(nil)), [3]uint8{1, 2, 3})
			w.contains(w.read(environment), "XCURSOR_SIZE=48")
			w.lacks(w.read(environment), "secret", "not-this-one")
			w.equal(strings.Contains(w.read(environment), "GTK_THEME=two words"), name == "login session")
		})
	}
}

func TestLoginsAreNeverRiskedOnAMissingKey(t *testing.T) {
	w := newHeadless(t, "PROFILE=~/profile")
	bus := "DBUS_SESSION_BUS_ADDRESS=" + w.keyring()
	visit := func(path string) reply {
		a := w.agent()
		defer w.eventually("the broker to exit", func() bool { return w.count(isBroker) == 0 })
		defer a.leave()
		return a.try("navigate_page", args{"url": w.url + path})
	}
	w.login(bus)
	w.contains(visit("/login?user=ada").text, "Signed in as ada")
	jar := filepath.Join(w.config().Browser.Profile, "Default", "Cookies")
	cookies := w.read(jar)

	w.login()
	w.contains(w.coded("PROFILE_UNSAFE", visit("/account")), "keyring")
	w.login(bus)
	w.set("EXECUTABLE=" + w.standIn("brave-browser", ""))
	w.contains(w.coded("PROFILE_UNSAFE", visit("/account")), "is a chromium profile")
	w.equal(w.read(jar) == cookies, true)

	w.set("EXECUTABLE=")
	w.contains(visit("/account").text, "Signed in as ada")
}

func TestALockedProfile(t *testing.T) {
	w := newHeadless(t)
	a, profile := w.agent(), w.config().Browser.Profile
	a.open(w.url + "/login?user=ada")
	dead := w.status().Browser.PID
	w.cli("stop")
	lock := filepath.Join(profile, "SingletonLock")
	host, _ := os.Hostname()

	w.must(os.Symlink(host+"-"+strconv.Itoa(dead), lock))
	w.contains(a.open(w.url+"/account"), "Signed in as ada")
	w.cli("stop")

	w.must(os.Symlink("other-host-12", lock))
	w.contains(a.fails("PROFILE_IN_USE", "list_pages", nil), `another host, "other-host"`, "remove "+lock)
	w.must(os.Remove(lock))

	pid, unharmed := w.bystander(profile)
	w.contains(a.fails("PROFILE_IN_USE", "list_pages", nil), "pid "+strconv.Itoa(pid), "quit it", "OPENCODE_BROWSER_PROFILE")
	unharmed()
}

func TestTheProfileIsAnOrdinaryBrowser(t *testing.T) {
	w := newHeadless(t)
	w.display()
	w.personal()
	extension := w.mkdir("extension")
	w.write(filepath.Join(extension, "stamp.js"), `document.documentElement.dataset.stamp = "stamped"`)
	w.write(filepath.Join(extension, "manifest.json"), `{"manifest_version": 3, "name": "Stamp", "version": "1",
		"content_scripts": [{"matches": ["<all_urls>"], "js": ["stamp.js"], "run_at": "document_start"}]}`)
	// As "Load unpacked" leaves it in the profile.
	w.write(filepath.Join(w.config().Browser.Profile, "Default", "Preferences"), `{"extensions": {"ui": {"developer_mode": true},
		"settings": {"`+extensionID(extension)+`": {"location": 4, "path": "`+extension+`", "state": 1}}}}`)
	a, b := w.agent(), w.agent()
	for _, a := range []*agent{a, b} {
		a.open(w.url + "/account")
		w.eventually("the stamp", func() bool {
			a.do("navigate_page", args{"type": "reload"})
			return a.eval("document.documentElement.dataset.stamp") == "stamped"
		})
	}

	gate := w.page(`<form action=/login onsubmit="return !navigator.webdriver"><input name=user value=ada autofocus></form>`)
	tab := w.person().at(w.person().open(gate).URL)
	w.eventually("the person to be signed in", func() bool {
		tab.send("", "Runtime.evaluate", args{"expression": "document.forms[0]?.requestSubmit()"})
		return strings.Contains(a.open(w.url+"/account"), "Signed in as ada")
	})
	w.lacks(w.browserCommand(), "mock-keychain", "password-store", "--disable-extensions")
	w.cli("stop", "--force")
}

func extensionID(path string) string {
	sum := sha256.Sum256([]byte(path))
	var id []byte
	for _, b := range sum[:16] {
		id = append(id, 'a'+b>>4, 'a'+b&15)
	}
	return string(id)
}

func TestRootInAContainerWithLittleSharedMemory(t *testing.T) {
	// Debian's wrapper script would add the flag itself.
	w := newHeadless(t, "EXECUTABLE=/usr/lib/chromium/chromium")
	a := w.contained("mount -t tmpfs -o size=64m tmpfs /dev/shm")
	a.open(w.page(`<body style="height: 6000px; background: rgb(1, 2, 3)">`))
	a.do("resize_page", args{"width": 4000, "height": 3000})
	w.equal(colourOf(a.screenshot(nil)), [3]uint8{1, 2, 3})
	w.contains(w.browserCommand(), "--no-sandbox", "--disable-dev-shm-usage")
}

func TestABrowserThatDoesNotStartGivesItsReason(t *testing.T) {
	for ending, want := range map[string]string{"exit 1": "exited", "exec sleep 600": "did not answer within 2s"} {
		t.Run(want, func(t *testing.T) {
			w := newHeadless(t, "STARTUP_SECONDS=2")
			launches := filepath.Join(w.dir, "launches")
			w.program("chromium", "echo >> "+launches+"; echo 'libfoo.so is missing' >&2; "+ending)
			a := w.agent()
			w.contains(a.fails("BROWSER_START_FAILED", "list_pages", nil), want, "libfoo.so is missing")
			a.leave()
			w.gone()
			w.equal(w.read(launches), "\n")
		})
	}
}

func TestATakenPortGetsNoCommand(t *testing.T) {
	w := newHeadless(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	var connections atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	w.set("CDP_PORT=" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	a := w.agent()
	w.contains(a.fails("PORT_IN_USE", "list_pages", nil), "OPENCODE_BROWSER_CDP_PORT")
	diagnosis, _ := w.command(binary("opencode-browser"), "doctor").Output()
	w.contains(string(diagnosis), "PORT_IN_USE")
	w.equal(strings.Contains(string(diagnosis), "--no-sandbox"), os.Geteuid() == 0)
	w.must(listener.Close())
	w.equal(connections.Load(), int64(0))
	w.contains(a.open(w.url+"/account"), "Signed out")
}

// The stand-ins for confinement. AppArmor takes from a Snap each descriptor that has a path. A Flatpak
// gets them all, and runs under a process that has closed its own.
const (
	snap = `# exec /snap/bin/chromium "$@"
for n in 1 2 3 4; do case $(/bin/readlink /proc/$$/fd/$n) in /*) eval "exec $n<>/dev/null";; esac; done`
	flatpak = `# exec /usr/bin/flatpak run --branch=stable com.brave.Browser "$@"
[ -n "$INSIDE" ] || { INSIDE=1 "$0" "$@" & exec 3<&- 4<&-; wait; exit; }`
)

func (w *world) confine(program, confinement string) {
	w.only()
	w.program("chrome.exe", "exit 1")
	w.must(os.Symlink("chrome.exe", filepath.Join(w.dir, "bin", "chromium")))
	w.standIn(program, "\n"+confinement)
}

func TestConfinedBrowsersGetAPipeAndAProfileTheyCanReach(t *testing.T) {
	for name, c := range map[string]struct{ program, confinement, profile string }{
		"Snap":    {"chromium-browser", snap, "snap/chromium/common/opencode-browser-mcp"},
		"Flatpak": {"com.brave.Browser", flatpak, ".var/app/com.brave.Browser/config/opencode-browser-mcp"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			w.confine(c.program, c.confinement)
			a := w.routed("a")
			w.contains(a.open(w.url+"/account"), "Signed out")
			w.contains(w.browserCommand(), "--remote-debugging-pipe", "--user-data-dir="+filepath.Join(w.env["HOME"], c.profile)+" ")
			w.lacks(w.browserCommand(), "--remote-debugging-port")
			a.strand()
			w.equal(w.routed("a").evalIn("t1", "document.title"), "Signed out")
		})
	}
}

func TestAConfinedBrowserThatNoPipeReachesGetsAPortOnlyIfAsked(t *testing.T) {
	for name, loss := range map[string]string{"closed": "exec 3<&- 4<&-", "replaced": "exec 3<>/dev/null 4<>/dev/null"} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t, "STARTUP_SECONDS=600") // which it must not wait for
			w.confine("chromium-browser", snap+"\n"+loss)
			refusal := w.agent().fails("BROWSER_START_FAILED", "list_pages", nil)
			w.contains(refusal, "exited while starting", "cdpPort", "attach", "another browser")
			port := freePort(w)
			w.set("CDP_PORT=" + port)
			w.contains(w.agent().open(w.url+"/account"), "Signed out")
			w.contains(w.browserCommand(), "--remote-debugging-port="+port)
		})
	}
}

func TestGoogleChromesOwnDirectoryIsRefusedAtOnce(t *testing.T) {
	w := newHeadless(t)
	own := w.mkdir("home/.config/google-chrome")
	w.must(os.Symlink(own, filepath.Join(w.dir, "link")))
	w.set("EXECUTABLE=" + w.standIn("google-chrome", ""))
	for _, profile := range []string{"everyday", own, filepath.Join(w.dir, "link")} {
		w.set("PROFILE=" + profile)
		w.contains(w.agent().fails("CONFIG_INVALID", "list_pages", nil), "Chrome 136", "dedicated profile")
	}
	w.equal(len(files(own)), 0)
}

func TestOddButOrdinaryEnvironments(t *testing.T) {
	w := newHeadless(t, "PROFILE=everyday")
	long := strings.Repeat("très long ", 12) + "目录"
	w.env["HOME"], w.env["TMPDIR"], w.project = w.mkdir(long+"/home"), w.mkdir(long+"/tmp"), w.mkdir(long+"/project")
	delete(w.env, "XDG_RUNTIME_DIR")
	proxy := "http://127.0.0.1:" + freePort(w)
	for _, name := range []string{"http_proxy", "HTTP_PROXY", "https_proxy", "all_proxy"} {
		w.env[name] = proxy
	}
	w.set("CDP_PORT=" + freePort(w))
	a := w.agent()
	a.open(w.url + "/login?user=ada")
	w.contains(a.do("take_screenshot", args{"filePath": "ü.png"}), filepath.Join(w.project, "ü.png"))
	w.equal(w.status().Broker.Profile, filepath.Join(w.env["HOME"], ".config", "chromium"))
	w.contains(a.fails("NAVIGATION_FAILED", "new_page", args{"url": "http://example.test"}), "PROXY")

	w.must(os.RemoveAll(w.env["TMPDIR"]))
	w.env["TMPDIR"], w.env["XDG_RUNTIME_DIR"] = w.mkdir("tmp"), w.mkdir("run")
	w.contains(w.agent().open(w.url+"/account"), "Signed in as ada")
	w.equal(w.count(isBroker), 1)
}
