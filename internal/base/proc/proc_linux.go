package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, counted from the one after the command name.
const (
	statState    = 0
	statStart    = 19
	statResident = 21
)

func stat(pid, field int) (int64, bool) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, false
	}
	// The command name is in parentheses and may itself hold any.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= field || fields[statState] == "Z" || fields[statState] == "X" {
		return 0, false
	}
	n, err := strconv.ParseInt(fields[field], 10, 64)
	return n, err == nil
}

func startTime(pid int) (int64, bool) { return stat(pid, statStart) }

// Resident returns the bytes of memory that the process occupies, or 0.
func Resident(pid int) int64 {
	pages, _ := stat(pid, statResident)
	return pages * int64(os.Getpagesize())
}

// Boot identifies this run of the operating system.
func Boot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

// Dependent starts a child in its own process group and ends it with its parent.
func Dependent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// Peer returns the user and the process at the other end of a Unix socket.
func Peer(fd uintptr) (uid, pid int, err error) {
	cred, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(cred.Uid), int(cred.Pid), nil
}

// Name returns the name of the process's program, or "".
func Name(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return string(bytes.TrimSpace(name))
}

// PathOf returns where an open file really is, whatever links led to it.
func PathOf(f *os.File) (string, error) {
	return os.Readlink(fmt.Sprintf("/proc/self/fd/%d", f.Fd()))
}

// ListenerDir returns the working directory of a process that listens on a TCP port, or "".
func ListenerDir(port int) string {
	const localAddress, state, inode, listening = 1, 3, 9, "0A"
	sockets := map[string]bool{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table) // there may be no IPv6
		for line := range strings.Lines(string(data)) {
			if f := strings.Fields(line); len(f) > inode && f[state] == listening && strings.HasSuffix(f[localAddress], fmt.Sprintf(":%04X", port)) {
				sockets["socket:["+f[inode]+"]"] = true
			}
		}
	}
	if len(sockets) == 0 {
		return ""
	}
	files, _ := filepath.Glob("/proc/[0-9]*/fd/*") // which leaves out other users' processes
	for _, file := range files {
		if opened, _ := os.Readlink(file); sockets[opened] {
			dir, _ := os.Readlink(filepath.Dir(filepath.Dir(file)) + "/cwd")
			return dir
		}
	}
	return ""
}
