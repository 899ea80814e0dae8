package vault

import (
	"os/exec"
	"syscall"
)

// startGroup starts a process group that ends if this process dies, however it does. Its leader is a shell that
// waits on a pipe from us, since macOS has no signal for a parent's death, and Linux's reaches only a child.
// release lets the members live on, as the agent that a password manager starts should.
func startGroup() (id int, release func(), err error) {
	leader := exec.Command("/bin/sh", "-c", "read -r _ || kill -KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil { // which leader keeps open until Wait
		return 0, nil, err
	}
	if err := leader.Start(); err != nil {
		return 0, nil, err
	}
	return leader.Process.Pid, func() {
		_ = leader.Process.Kill() // it alone, which works even if a read of the terminal has stopped the group
		_ = leader.Wait()
	}, nil
}
