package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// login stands in for systemd, which cannot run here: the user's login session
// has these variables.
func (w *world) login(variables ...string) {
	w.write(filepath.Join(w.dir, "login"), strings.Join(variables, "\n"))
	w.program("systemctl", `[ "$*" = "--user show-environment" ] && cat `+filepath.Join(w.dir, "login"))
}

// service starts a part of the desktop, which lasts as long as the world's browser.
func (w *world) service(cmd *exec.Cmd) {
	w.Helper()
	w.must(cmd.Start())
	w.Cleanup(func() {
		if !w.settles(func() bool { return w.count(isBrowser) == 0 }) {
			w.Error("the browser stayed open")
		}
		_ = cmd.Process.Signal(syscall.SIGTERM) // so that it removes its socket
		_ = cmd.Wait()
	})
}

func (w *world) awaitFile(path string) {
	w.Helper()
	w.eventually(path, func() bool { _, err := os.Stat(path); return err == nil })
}

// display starts an X server and makes the world's browser a headed one on it.
func (w *world) display() string {
	w.Helper()
	r, announce, err := os.Pipe()
	w.must(err)
	cmd := exec.Command("Xvfb", "-displayfd", "3", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24")
	cmd.ExtraFiles = []*os.File{announce}
	w.service(cmd)
	w.must(announce.Close())
	var number int
	_, err = fmt.Fscan(r, &number)
	w.must(errors.Join(err, r.Close()))
	w.env["DISPLAY"] = fmt.Sprintf(":%d", number)
	w.set("HEADLESS=false")
	return w.env["DISPLAY"]
}

// wayland does the same with a Wayland compositor.
func (w *world) wayland() {
	w.Helper()
	socket := filepath.Join(w.mkdir("compositor"), "socket")
	cmd := w.command("weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config", "--socket=socket")
	cmd.Env = append(cmd.Env, "XDG_RUNTIME_DIR="+filepath.Dir(socket))
	w.service(cmd)
	w.awaitFile(socket)
	w.env["WAYLAND_DISPLAY"] = socket
	w.set("HEADLESS=false")
}

// keyring starts a session bus with an unlocked GNOME keyring, and returns its address.
func (w *world) keyring() string {
	w.Helper()
	dir := w.mkdir("keyring")
	address := "unix:path=" + filepath.Join(dir, "bus")
	w.write(filepath.Join(dir, "bus.conf"), `<busconfig><listen>`+address+`</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`)
	w.service(w.command("dbus-daemon", "--config-file", filepath.Join(dir, "bus.conf")))
	w.awaitFile(filepath.Join(dir, "bus"))

	daemon := w.command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Env, daemon.Stdin = append(daemon.Env, "XDG_RUNTIME_DIR="+dir, "DBUS_SESSION_BUS_ADDRESS="+address), strings.NewReader("password")
	w.service(daemon)
	w.eventually("the keyring", func() bool {
		out, _ := w.command("dbus-send", "--bus="+address, "--print-reply", "--dest=org.freedesktop.secrets",
			"/org/freedesktop/secrets", "org.freedesktop.Secret.Service.ReadAlias", "string:default").Output()
		return strings.Contains(string(out), "login")
	})
	return address
}

// xdotool returns what that prints, or "" if it fails.
func (w *world) xdotool(args ...string) string {
	out, _ := w.command("xdotool", args...).Output()
	return strings.TrimSpace(string(out))
}

// contained starts a client as root in a mount namespace of its own, after a script has run there.
func (w *world) contained(script string) *agent {
	return w.connect(connection{command: []string{"unshare", "--map-root-user", "--mount", "sh", "-c", script + ` && exec "$0"`, binary("opencode-browser-mcp")}})
}
