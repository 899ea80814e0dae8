package ipc

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// ErrLocked means that another broker has the profile.
var ErrLocked = errors.New("another broker holds this profile")

// ErrLost means that the profile has been deleted, or that another broker has taken it since the lock was.
var ErrLost = errors.New("the profile or its lock has been deleted")

// note is the file beside the lock that says where its holder listens.
type note struct {
	Version int    `json:"version"`
	Socket  string `json:"socket"`
}

// repairInterval is how soon a file that has gone is missed.
const repairInterval = time.Second

// Listener is the lease on a profile and the socket that goes with it.
type Listener struct {
	paths config.Paths
	uid   int
	// profile is kept open, so that no later directory can be taken for it.
	profile  *os.File
	repaired time.Time

	mu     sync.Mutex
	lock   *flock.Flock
	socket *net.UnixListener
	closed bool
}

// Listen takes the profile's lease, or fails with [ErrLocked].
func Listen(paths config.Paths) (*Listener, error) {
	if err := os.MkdirAll(paths.Home, 0o700); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "cannot use the profile directory: %v", err).
			Advise("Set %sPROFILE or %[1]sHOME to a directory that you can write to.", config.Prefix)
	}
	l := &Listener{paths: paths, uid: os.Getuid()}
	if err := l.takeLock(); err != nil {
		return nil, err
	}
	l.profile, _ = os.Open(filepath.Dir(paths.Home)) // without it, a lost lock is never taken again
	l.sweep()
	if err := l.listen(); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

func (l *Listener) takeLock() error {
	lock := flock.New(l.paths.Lock())
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("locking the profile: %w", err)
	} else if !locked {
		return ErrLocked
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lock != nil {
		_ = l.lock.Unlock()
	}
	l.lock = lock
	return nil
}

// Held reports whether the lock that this holds is still the profile's. If it has been deleted, the
// files beside it may be another broker's.
func (l *Listener) Held() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return isAt(l.lock, l.paths.Lock())
}

func isAt(file interface{ Stat() (fs.FileInfo, error) }, path string) bool {
	open, err := file.Stat()
	named, missing := os.Stat(path)
	return err == nil && missing == nil && os.SameFile(open, named)
}

// repair makes again what something has removed, as a logout or a cleaner of /tmp does.
func (l *Listener) repair() error {
	if !l.Held() && (!isAt(l.profile, filepath.Dir(l.paths.Home)) || os.MkdirAll(l.paths.Home, 0o700) != nil || l.takeLock() != nil) {
		return ErrLost
	}
	if _, err := os.Stat(l.paths.Socket()); errors.Is(err, os.ErrNotExist) || readNote(l.paths).Socket != l.paths.Socket() {
		_ = l.listen() // if it fails, the next round tries again
	}
	return nil
}

// sweep removes the socket and the workers' directories of a broker that was
// killed. It may have had another runtime directory than ours.
func (l *Listener) sweep() {
	socket := readNote(l.paths).Socket
	dir := filepath.Dir(socket)
	if !strings.HasSuffix(dir, config.Key(filepath.Dir(l.paths.Home))) {
		return // the note came with a copy of another profile
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), config.WorkerPrefix) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(socket)
	_ = os.Remove(dir) // unless its browser is still there
}

func readNote(paths config.Paths) (n note) {
	data, _ := os.ReadFile(paths.Note())
	_ = json.Unmarshal(data, &n)
	return n
}

func (l *Listener) listen() error {
	if err := atomicfile.MakePrivateDir(l.paths.Runtime); err != nil {
		return fault.New(fault.ConfigInvalid, "cannot use the runtime directory: %v", err).
			Advise("Remove it, or set %sHOME to a directory of your own.", config.Prefix)
	}
	_ = os.Remove(l.paths.Socket()) // the lock says that nobody else serves it
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: l.paths.Socket()})
	if err != nil {
		return err
	}
	socket.SetUnlinkOnClose(false) // the path may be a later socket's by then
	l.mu.Lock()
	previous, closed := l.socket, l.closed
	l.socket = socket
	l.mu.Unlock()
	if previous != nil {
		_ = previous.Close()
	}
	if closed {
		return socket.Close()
	}
	data, err := json.Marshal(note{Version: 1, Socket: l.paths.Socket()})
	if err == nil {
		err = atomicfile.Write(l.paths.Note(), data)
	}
	if err != nil {
		return fault.New(fault.ConfigInvalid, "cannot write to the profile: %v", err).Advise("Check that its disk has room.")
	}
	return nil
}

// Accept waits for a client of the same user, or fails with [ErrLost]. One goroutine may call it.
func (l *Listener) Accept() (*Conn, error) {
	for {
		_ = l.socket.SetDeadline(l.repaired.Add(repairInterval))
		socket, err := l.socket.AcceptUnix()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			l.repaired = time.Now()
			if err := l.repair(); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		default:
			if _, err := checkPeer(socket, l.uid); err == nil {
				return newConn(socket), nil
			}
			_ = socket.Close()
		}
	}
}

// Close stops listening and keeps the lease.
func (l *Listener) Close() {
	l.mu.Lock()
	socket := l.socket
	l.closed = true
	l.mu.Unlock()
	if socket != nil {
		_ = socket.Close()
	}
}

// Release ends the lease. The lock file stays: removing it would let two
// brokers each lock a file of that name.
func (l *Listener) Release() {
	l.Close()
	if l.Held() {
		_ = os.Remove(l.paths.Note())
		if l.socket != nil {
			_ = os.Remove(l.paths.Socket())
			_ = os.Remove(l.paths.Runtime) // if nothing is left in it
		}
	}
	_ = errors.Join(l.profile.Close(), l.lock.Unlock())
}

// Greet does the broker's side of the handshake. admit may refuse the client
// with a coded error, which the client is told, or with any other, after which
// it tries again.
func (c *Conn) Greet(admit func(Hello) error) error {
	var hello Hello
	if err := c.receiveHandshake(&hello); err != nil {
		return err
	}
	welcome := Welcome{Release: min(version.Release, hello.Release), PID: os.Getpid()}
	var refusal error = fault.New(fault.VersionMismatch, "the running broker is of another release than this client").
		Advise("Restart the client, which then runs the release that is installed. Its tabs and sign-ins are kept.")
	if hello.Release == version.Release {
		refusal = admit(hello)
	}
	if refusal != nil && !errors.As(refusal, &welcome.Error) {
		return refusal
	}
	return errors.Join(c.Send(welcome), refusal)
}
