package proc

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB in sys/proc.h.
const zombie = 5

func startTime(pid int) (int64, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return 0, false
	}
	return info.Proc.P_starttime.Nano(), true
}

// Resident returns the bytes of memory that the process occupies, or 0.
func Resident(pid int) int64 {
	out, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	kib, _ := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
	return kib << 10
}

// Boot identifies this run of the operating system.
func Boot() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// Dependent starts a child in its own process group. macOS cannot end it with
// its parent, so the child must watch its standard input.
func Dependent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// Peer returns the user and the process at the other end of a Unix socket.
func Peer(fd uintptr) (uid, pid int, err error) {
	cred, err := unix.GetsockoptXucred(int(fd), unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, err = unix.GetsockoptInt(int(fd), unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return int(cred.Uid), pid, err
}

// Name returns the name of the process's program, or "".
func Name(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:])
}

// PathOf returns where an open file really is, whatever links led to it.
func PathOf(f *os.File) (string, error) {
	path := make([]byte, unix.PathMax)
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, f.Fd(), syscall.F_GETPATH, uintptr(unsafe.Pointer(&path[0]))); errno != 0 {
		return "", errno
	}
	return unix.ByteSliceToString(path), nil
}

// ListenerDir returns the working directory of a process that listens on a TCP port, or "".
func ListenerDir(port int) string {
	pids, _ := exec.Command("/usr/sbin/lsof", "-nPbwt", "-iTCP:"+strconv.Itoa(port), "-sTCP:LISTEN").Output()
	pid, _, _ := strings.Cut(string(pids), "\n")
	if pid == "" {
		return ""
	}
	fields, _ := exec.Command("/usr/sbin/lsof", "-w", "-a", "-p", pid, "-d", "cwd", "-Fn").Output()
	_, dir, _ := strings.Cut(string(fields), "\nn")
	return strings.TrimSuffix(dir, "\n")
}
