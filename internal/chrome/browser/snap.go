package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// A Snap's AppArmor profile takes away each inherited descriptor whose path the Snap could not open,
// as it could none of ours. It leaves a pipe that has no name. A Flatpak inherits them all.

// makeUnnamedPipes is makePipes for a Snap. It opens the broker's ends too, since the browser's
// descriptors are out of reach while the Snap's setuid launcher runs.
func makeUnnamedPipes() ([]*os.File, cdp.Transport, error) {
	commands, commandErr := unnamedPipe()
	replies, replyErr := unnamedPipe()
	files := []*os.File{commands, replies}
	if err := errors.Join(commandErr, replyErr); err != nil {
		return files, nil, err
	}
	transport, err := openEnds(pathOf(commands), pathOf(replies))
	return files, transport, err
}

// unnamedPipe returns one descriptor that both reads and writes, as a FIFO's can.
func unnamedPipe() (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(r, w)
	return openPipe(pathOf(r), unix.O_RDWR)
}

func pathOf(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

// relay returns a pipe whose content goes to a file. The process that copies it outlives a broker, and ends with the browser.
func relay(to *os.File) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(r)
	cat := exec.Command("/bin/cat")
	cat.Stdin, cat.Stdout, cat.SysProcAttr = r, to, &syscall.SysProcAttr{Setsid: true}
	if err := cat.Start(); err != nil {
		closeAll(w)
		return nil, err
	}
	go func() { _ = cat.Wait() }()
	return w, nil
}
