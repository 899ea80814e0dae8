package vault

import (
	"io"
	"os/exec"
	"syscall"
)

// group is a process group that ends if this process dies, however it does. Its leader is a shell that
// waits on a pipe from us, since macOS has no signal for a parent's death, and Linux's reaches only a child.
type group struct {
	leader   *exec.Cmd
	lifeline io.WriteCloser
}

func startGroup() (*group, error) {
	leader := exec.Command("/bin/sh", "-c", "read -r _ || kill -KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{leader, lifeline}, leader.Start()
}

func (g *group) id() int { return g.leader.Process.Pid }

// release lets the members live on, as the agent that a password manager starts should.
func (g *group) release() {
	_ = g.leader.Process.Kill() // it alone, which works even if a read of the terminal has stopped the group
	_ = g.leader.Wait()
	_ = g.lifeline.Close()
}
