package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

const commandPipe, replyPipe = "commands", "replies"

// makePipes creates the FIFOs and returns the browser's descriptors 3 and 4. It
// holds both read-write, so it sees no EOF when a broker dies and the next one
// can open them again. The caller closes the files, even after an error.
func makePipes(dir string) (files []*os.File, err error) {
	for _, name := range []string{commandPipe, replyPipe} {
		path := filepath.Join(dir, name)
		if err := unix.Mkfifo(path, 0o600); err != nil {
			return files, err
		}
		f, err := openPipe(path, unix.O_RDWR)
		if err != nil {
			return files, err
		}
		files = append(files, f)
	}
	return files, nil
}

// openPipes opens the broker's ends. It fails at once if no browser holds the others.
func (p *Process) openPipes() (cdp.Transport, error) {
	if p.transport != nil {
		return p.transport, nil
	}
	return openEnds(p.pipe(commandPipe, 3), p.pipe(replyPipe, 4))
}

func openEnds(commandPath, replyPath string) (cdp.Transport, error) {
	commands, err := openPipe(commandPath, unix.O_WRONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	replies, err := openPipe(replyPath, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		closeAll(commands)
		return nil, err
	}
	return cdp.Pipe(replies, commands), nil
}

// pipe returns a FIFO's path. If a cleaner has deleted that, or it never had one, Linux has one through the browser's descriptor.
func (r *record) pipe(name string, descriptor int) string {
	path, held := filepath.Join(r.Dir, name), fmt.Sprintf("/proc/%d/fd/%d", r.Generation.PID, descriptor)
	if link, _ := os.Readlink(held); r.Settings.Snap || strings.HasSuffix(link, "/"+name+" (deleted)") {
		return held
	}
	return path
}

// openPipe avoids os.OpenFile, which decides by itself whether a FIFO blocks.
func openPipe(path string, flags int) (*os.File, error) {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
