package ipc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/version"
)

// ErrLocked means that another broker has the profile.
var ErrLocked = errors.New("another broker holds this profile")

// note is the file beside the lock that says where its holder listens.
type note struct {
	Version int    `json:"version"`
	Socket  string `json:"socket"`
}

// repairInterval is how soon a socket comes back after something has removed it,
// as a logout or a cleaner of /tmp does.
const repairInterval = 2 * time.Second

// Listener is the lease on a profile and the socket that goes with it.
type Listener struct {
	paths config.Paths
	lock  *flock.Flock
	uid   int

	mu     sync.Mutex
	socket *net.UnixListener
	closed bool
}

// Listen takes the profile's lease, or fails with [ErrLocked].
func Listen(paths config.Paths) (*Listener, error) {
	if err := os.MkdirAll(paths.Home, 0o700); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "cannot use the profile directory: %v", err).
			Advise("Set %sPROFILE or %[1]sHOME to a directory that you can write to.", config.Prefix)
	}
	l := &Listener{paths: paths, lock: flock.New(paths.Lock()), uid: os.Getuid()}
	if locked, err := l.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the profile: %w", err)
	} else if !locked {
		return nil, ErrLocked
	}
	l.sweep()
	if err := l.listen(); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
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
	if err := makePrivateDir(l.paths.Runtime); err != nil {
		return fault.New(fault.ConfigInvalid, "cannot use the runtime directory: %v", err).
			Advise("Remove it, or set %sHOME to a directory of your own.", config.Prefix)
	}
	_ = os.Remove(l.paths.Socket()) // the lock says that nobody serves it
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: l.paths.Socket()})
	if err != nil {
		return err
	}
	l.mu.Lock()
	previous, closed := l.socket, l.closed
	l.socket = socket
	l.mu.Unlock()
	if previous != nil {
		previous.SetUnlinkOnClose(false)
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

// makePrivateDir refuses a directory that someone else put there, as anyone can in /tmp.
func makePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a directory that you own", dir)
	}
	return os.Chmod(dir, 0o700)
}

// Accept waits for a client of the same user. One goroutine may call it.
func (l *Listener) Accept() (*Conn, error) {
	for {
		_ = l.socket.SetDeadline(time.Now().Add(repairInterval))
		socket, err := l.socket.AcceptUnix()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			if _, err := os.Stat(l.paths.Socket()); errors.Is(err, os.ErrNotExist) {
				_ = l.listen() // if it fails, the next round tries again
			}
		case err != nil:
			return nil, err
		case checkPeer(socket, l.uid) == nil:
			return newConn(socket), nil
		default:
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
	_ = os.Remove(l.paths.Note())
	if l.socket != nil {
		_ = os.Remove(filepath.Dir(l.paths.Socket())) // if nothing is left in it
	}
	_ = l.lock.Unlock()
}

// Greet does the broker's side of the handshake. admit may refuse the client
// with a coded error, which the client is told, or with any other, after which
// it tries again.
func (c *Conn) Greet(admit func(Hello) error) error {
	var hello Hello
	if err := c.receiveHandshake(&hello); err != nil {
		return err
	}
	welcome := Welcome{Protocol: Protocol, Version: version.Number, PID: os.Getpid()}
	var refusal error
	if hello.Protocol != Protocol {
		refusal = mismatch(hello.Version, welcome)
	} else {
		refusal = admit(hello)
	}
	if refusal != nil && !errors.As(refusal, &welcome.Error) {
		return refusal
	}
	return errors.Join(c.Send(welcome), refusal)
}

func mismatch(client string, broker Welcome) *fault.Error {
	return fault.New(fault.VersionMismatch, "this client is version %.40q and cannot talk to the running broker, version %.40q", client, broker.Version).
		Advise("Close the other agent windows that use the browser; the broker (pid %d) exits soon after the last. Then try again.", broker.PID)
}
