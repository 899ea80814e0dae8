package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// patience bounds every wait. It tells a hang from a slow machine and is no speed target.
const patience = 60 * time.Second

// deadline bounds one test, from when its turn comes. The suite has no limit of its own.
var deadline = flag.Duration("deadline", 8*time.Minute, "how long one test may take; 0 for no limit")

// world is one user's machine: a home, a profile, a project and a web site. At
// the end of the test it checks that nothing was left behind.
type world struct {
	testing.TB
	*site
	dir     string
	project string
	env     map[string]string
}

// newWorld is the product as it is installed: its browser has a window, where agents' tabs are not in front.
// It takes settings as NAME=value, without the prefix.
func newWorld(t *testing.T, settings ...string) *world {
	w := newHeadless(t, settings...)
	w.display()
	w.flags(plainFrame)
	return w
}

// plainFrame spares a window the address bar's popups and its own animations, which no page sees. With no graphics
// card they take a third of a browser's start.
const plainFrame = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup --animation-duration-scale=0"

// newHeadless is for what differs with no window, and for tests of processes and files, where no page is looked at.
func newHeadless(t *testing.T, settings ...string) *world {
	t.Parallel()
	return newWorldAlone(t, settings...)
}

// newWorldAlone is for a test that needs the whole machine.
func newWorldAlone(t testing.TB, settings ...string) *world {
	dir, err := os.MkdirTemp("/tmp", "obm-") // short, for the sockets
	if err != nil {
		t.Fatal(err)
	}
	w := &world{TB: t, site: newSite(t), dir: dir}
	w.project = w.mkdir("project")
	w.env = map[string]string{
		"PATH":            w.mkdir("bin") + ":" + os.Getenv("PATH"),
		"HOME":            w.mkdir("home"),
		"TMPDIR":          w.mkdir("tmp"),
		"XDG_RUNTIME_DIR": w.mkdir("run"),
		"GORACE":          "atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race"),
	}
	w.set("HEADLESS=true", "LINGER_SECONDS=0.2", "LOG=debug", "STARTUP_SECONDS=60", "ARGS="+testenv.Offline)
	w.set(settings...)
	w.login() // never the real user's
	if t != &sharing {
		t.Cleanup(w.supervise())
	}
	t.Cleanup(w.end)
	return w
}

// supervise holds the test to its deadline. finish reports how it went, as progress.
func (w *world) supervise() (finish func()) {
	started, finished, stopped := time.Now(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for late, times := time.Tick(*deadline), 0; ; times++ {
			select {
			case <-finished:
				return
			case <-late:
			}
			if times > 0 {
				panic(w.Name() + " hangs with no process to wait for")
			}
			w.Errorf("it is still running after %v, so its processes are killed", *deadline)
			for pid := range w.processes() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}()
	return func() {
		close(finished)
		<-stopped
		fmt.Printf("%-6s %5.1fs %s\n", map[bool]string{false: "done", true: "FAILED"}[w.Failed()], time.Since(started).Seconds(), w.Name())
	}
}

func (w *world) set(settings ...string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		w.env[config.Prefix+name] = value
	}
}

// flags adds to the browser's command line.
func (w *world) flags(flags string) { w.env[config.Prefix+"ARGS"] += " " + flags }

// in returns the same world for a subtest.
func (w *world) in(t *testing.T) *world {
	sub := *w
	sub.TB, sub.env = t, maps.Clone(w.env)
	return &sub
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) mkdir(name string) string {
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(path, 0o700))
	return path
}

func (w *world) write(path, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(content), 0o600))
}

// program puts a shell script on the world's PATH.
func (w *world) program(name, script string) string {
	path := filepath.Join(w.dir, "bin", name)
	w.must(os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return path
}

func (w *world) read(path string) string {
	w.Helper()
	data, err := os.ReadFile(path)
	w.must(err)
	return string(data)
}

func (w *world) config() *config.Config {
	w.Helper()
	cfg, err := config.Load(config.ParseEnv(config.Env(w.env).List()), w.project)
	w.must(err)
	return cfg
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.project, config.Env(w.env).List()
	return cmd
}

// spawn starts a process that the end of the test kills.
func (w *world) spawn(cmd *exec.Cmd) {
	w.Helper()
	w.must(cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

// cli runs opencode-browser and returns its output. It must succeed.
func (w *world) cli(args ...string) string {
	w.Helper()
	out, err := w.command(binary("opencode-browser"), args...).CombinedOutput()
	if err != nil {
		w.Fatalf("opencode-browser %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// status asks the broker directly, since tests poll it and the command takes 100 ms to start under the race detector.
func (w *world) status() ipc.Status {
	w.Helper()
	cfg, err := config.Salvage(config.ParseEnv(config.Env(w.env).List()), w.project)
	w.must(err)
	client, err := ipc.Dial(context.Background(), cfg, ipc.Hello{})
	if errors.Is(err, ipc.ErrNoBroker) {
		return ipc.Status{}
	}
	w.must(err)
	defer client.Close()
	response := client.Send(ipc.Request{Op: ipc.OpStatus})(context.Background())
	if response.Status == nil && client.Dismissed() {
		return ipc.Status{}
	}
	w.must(response.Err())
	return *response.Status
}

// sessionStatus returns the zero value if the broker has no such session.
func (w *world) sessionStatus(id string) ipc.SessionStatus {
	w.Helper()
	for _, s := range w.status().Sessions {
		if s.ID == id {
			return s
		}
	}
	return ipc.SessionStatus{}
}

func (w *world) workerOf(id string) int {
	w.Helper()
	pid := w.sessionStatus(id).WorkerPID
	if pid == nil {
		w.Fatalf("session %s has no worker", id)
	}
	return *pid
}

// kill ends a process that this world's broker reported, and waits until it is dead.
func (w *world) kill(pid int) {
	w.Helper()
	id, _ := proc.Find(pid)
	w.must(syscall.Kill(pid, syscall.SIGKILL))
	w.eventually("the process to die", func() bool { return !id.Alive() })
}

// suspend freezes a process of this world until resume is called or the test ends.
func (w *world) suspend(pid int) (resume func()) {
	w.Helper()
	id, _ := proc.Find(pid)
	w.must(syscall.Kill(pid, syscall.SIGSTOP))
	resume = func() {
		if id.Alive() {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}
	w.Cleanup(resume)
	w.eventually("every thread to stop", func() bool { // the others run on until one has taken the signal
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
		return !slices.ContainsFunc(threads, func(path string) bool {
			status, err := os.ReadFile(path)
			return err == nil && !bytes.Contains(status, []byte("State:\tT"))
		})
	})
	return resume
}

func poll(condition func() bool) bool {
	for limit := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(limit) {
			return false
		}
	}
	return true
}

func (w *world) eventually(what string, condition func() bool) {
	w.Helper()
	if !poll(condition) {
		w.Fatalf("gave up waiting for %s", what)
	}
}

// processes returns the command line of each process that belongs to this world,
// which is any that names its directory.
func (w *world) processes() map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		command := commandOf(pid)
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		cwd, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		if strings.Contains(command+string(environ)+cwd, w.dir+"/") {
			found[pid] = command
		}
	}
	return found
}

// The processes that tests count.
func isBroker(command string) bool { return strings.HasSuffix(command, "serve --detached") }
func isWorker(command string) bool { return strings.Contains(command, "chrome-devtools-mcp") }

func isBrowser(command string) bool {
	return strings.Contains(command, "--no-startup-window") && !strings.Contains(command, "--type=")
}

func isRenderer(command string) bool { return strings.Contains(command, "--type=renderer") }

func (w *world) pids(match func(command string) bool) (pids []int) {
	for pid, command := range w.processes() {
		if match(command) && !justForked(pid, command) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// justForked reports whether a command was only its parent's, which a child has until it runs its own.
func justForked(pid int, command string) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "PPid:")
	var parent int
	_, _ = fmt.Sscan(rest, &parent)
	return commandOf(parent) == command || commandOf(pid) != command
}

func commandOf(pid int) string {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(bytes.TrimSpace(bytes.ReplaceAll(command, []byte{0}, []byte{' '})))
}

func (w *world) count(match func(command string) bool) int { return len(w.pids(match)) }

// browserCommand returns the command line of the running browser.
func (w *world) browserCommand() string { return w.processes()[w.status().Browser.PID] }

// files returns every file and directory below dir.
func files(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != dir {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// leftovers returns the runtime and temporary files. The desktop's libraries keep
// their own there too.
func leftovers(dir string) []string {
	return slices.DeleteFunc(slices.Concat(files(filepath.Join(dir, "run")), files(filepath.Join(dir, "tmp"))), func(path string) bool {
		return strings.Contains(path, "/run/dconf") || strings.Contains(path, "/run/at-spi")
	})
}

func (w *world) log() string {
	var log strings.Builder
	for _, path := range files(w.dir) {
		if filepath.Base(path) == "broker.log" {
			log.WriteString(w.read(path))
		}
	}
	return log.String()
}

// staying returns the brokers that have said that they outlast their clients, to keep cookies with no expiry.
func (w *world) staying() []int {
	return slices.DeleteFunc(w.pids(isBroker), func(pid int) bool {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		return !slices.ContainsFunc(descriptors, func(path string) bool {
			if target, _ := os.Readlink(path); filepath.Base(target) != "broker.log" {
				return false
			}
			log, _ := os.ReadFile(path)
			return bytes.Contains(log, fmt.Appendf(nil, "staying for cookies with no expiry\" pid=%d\n", pid))
		})
	})
}

// settles waits for processes to end. It stops only a broker that is staying, as its user would.
func (w *world) settles(ended func() bool) bool {
	return poll(func() bool {
		for _, pid := range w.staying() {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		return ended()
	})
}

func (w *world) end() {
	if !w.settles(func() bool { return len(w.processes()) == 0 }) {
		for pid, command := range w.processes() {
			w.Errorf("left running: %d %.200s", pid, command)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	if left := leftovers(w.dir); len(left) > 0 {
		w.Errorf("left behind: %v", left)
	}
	races, _ := filepath.Glob(filepath.Join(w.dir, "race.*"))
	for _, path := range races {
		w.Errorf("%s", w.read(path))
	}
	log := w.log()
	if strings.Contains(log, "panic") || strings.Contains(log, "code=INTERNAL") {
		w.Error("the broker failed")
	}
	if w.Failed() {
		w.Logf("the end of the broker's log:\n%s", log[max(0, len(log)-2500):])
	}
	w.must(os.RemoveAll(w.dir))
}

// contains fails the test unless got holds each of the wanted texts.
func (w *world) contains(got string, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			w.Errorf("want %q in:\n%.3000s", want, got)
		}
	}
}

func (w *world) lacks(got string, unwanted ...string) {
	w.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			w.Errorf("do not want %q in:\n%.3000s", text, got)
		}
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if got != want {
		w.Errorf("got %v, want %v", got, want)
	}
}

// journal returns all that is in the journal's files.
func (w *world) journal() (all string) {
	for _, path := range files(w.config().Paths.Journal()) {
		data, _ := os.ReadFile(path) // one is the directory
		all += string(data)
	}
	return all
}
