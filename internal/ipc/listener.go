package ipc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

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

// Listener is the lease on a profile and the socket that goes with it.
type Listener struct {
	paths  config.Paths
	lock   *flock.Flock
	socket *net.UnixListener
	uid    int
}

// Listen takes the profile's lease, or fails with [ErrLocked].
func Listen(paths config.Paths) (_ *Listener, err error) {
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
	defer func() {
		if err != nil {
			l.Release()
		}
	}()
	if err := makePrivateDir(paths.Runtime); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "cannot use the runtime directory: %v", err).
			Advise("Remove it, or set %sHOME to a directory of your own.", config.Prefix)
	}
	_ = os.Remove(paths.Socket()) // a killed broker's; the lock says that nobody serves it
	if l.socket, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: paths.Socket()}); err != nil {
		return nil, err
	}
	data, err := json.Marshal(note{Version: 1, Socket: paths.Socket()})
	if err != nil {
		return nil, err
	}
	return l, atomicfile.Write(paths.Note(), data)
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

// Accept waits for a client of the same user.
func (l *Listener) Accept() (*Conn, error) {
	for {
		socket, err := l.socket.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if checkPeer(socket, l.uid) == nil {
			return newConn(socket), nil
		}
		_ = socket.Close()
	}
}

// Close stops listening and keeps the lease.
func (l *Listener) Close() {
	if l.socket != nil {
		_ = l.socket.Close()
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
