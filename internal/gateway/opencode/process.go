package opencode

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// sweep ends what the agents' commands have left running. Each has a process group of its own,
// so the plugin marks them, and all that they start, with the server's name.
const sweep = `sweep() {
	mark=OPENCODE_GATEWAY_COMMAND=$OPENCODE_GATEWAY_SERVER
	if [ -e /proc/self/environ ]; then pids=$(grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3)
	else pids=$(ps -axEww -o pid=,command= | grep "${mark%?}[${mark#"${mark%?}"}]" | awk '{print $1}'); fi
	[ -z "$pids" ] || kill "$1" $pids
}
`

// keeper runs the server beside a shell that waits for our end of a pipe to close,
// and then ends the process group. That holds however we die and from the first
// instant, on any system, and for a wrapper script's children too.
// Unless we wrote a line first, we have died, and it runs the script in $1 once the server has ended.
const keeper = sweep + `exec 3<&0 </dev/null
epilogue=$1; shift
(trap '' TERM; read -r _ <&3 && epilogue=; kill -TERM 0; sweep -TERM
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do kill -0 $$ && sleep 0.1; done
kill -KILL $$; sweep -KILL; eval "$epilogue"; kill -KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-`

// Process is a server that we started.
type Process struct {
	URL, Password string

	lifeline io.WriteCloser
	done     chan struct{}
}

var listening = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)\s`)

// Start runs `opencode serve` in dir, with env added to our environment, and waits
// until it listens. Port 0 is any. The caller must call Stop. If it dies instead, the server ends and then epilogue runs.
func Start(ctx context.Context, binary, dir string, port int, env, epilogue []string) (*Process, error) {
	p := &Process{Password: rand.Text(), done: make(chan struct{})}
	output := &serverOutput{url: make(chan string, 1)}
	cmd := exec.Command("/bin/sh", "-c", keeper, "opencode-keeper", shellquote.Join(epilogue...),
		binary, "serve", "--hostname", "127.0.0.1", "--port", strconv.Itoa(port))
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	cmd.Env = slices.Concat(os.Environ(), env, []string{
		"PWD=" + dir, "OPENCODE_SERVER_USERNAME=opencode", "OPENCODE_SERVER_PASSWORD=" + p.Password,
		"OPENCODE_PASSWORD=" + p.Password, "OPENCODE_GATEWAY_SERVER=" + rand.Text(),
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = 100 * time.Millisecond // its children may hold its output open
	var err error
	if p.lifeline, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, problem.New(problem.OpenCodeNotAvailable, "%s cannot be started: %v", binary, err)
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the keeper still holds the group's number
		sweeper := exec.Command("/bin/sh", "-c", sweep+"sweep -KILL")
		sweeper.Env = cmd.Env
		_ = sweeper.Run() // one may have ended meanwhile
	}()

	select {
	case p.URL = <-output.url:
		return p, nil
	case <-p.done:
		return nil, problem.New(problem.OpenCodeNotAvailable, "%s ended as it started (%v): %s",
			binary, cmd.ProcessState, Quote(string(output.tail)))
	case <-ctx.Done():
		p.Stop()
		return nil, context.Cause(ctx)
	}
}

// Done is closed when the server has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop ends the server and waits for that.
func (p *Process) Stop() {
	_, _ = io.WriteString(p.lifeline, "\n") // the keeper may have gone
	_ = p.lifeline.Close()
	<-p.done
}

// serverOutput finds a server's address in what it prints.
type serverOutput struct {
	url chan string
	// tail may be read once the server has ended.
	tail []byte
}

func (o *serverOutput) Write(p []byte) (int, error) {
	const keep = 2000
	o.tail = append(o.tail[max(0, len(o.tail)-keep):], p...)
	if match := listening.FindSubmatch(o.tail); match != nil && len(o.url) == 0 {
		o.url <- string(match[1])
	}
	return len(p), nil
}
