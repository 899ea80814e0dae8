package adapter

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// A broker that dies this young, so many times running, is not replaced until a call needs one.
const shortLife, maxShortLives = 10 * time.Second, 3

// link is the adapter's connection to whichever broker is running.
type link struct {
	env   config.Env
	dir   string
	hello ipc.Hello
	// slot holds the connection, or nil, while nobody is replacing it.
	slot chan *ipc.Client
	// cfg is what that connection was made with. Only whoever has taken the slot changes it.
	cfg atomic.Pointer[config.Config]

	life     context.Context
	end      context.CancelFunc
	watchers sync.WaitGroup
}

type connector func(context.Context, *config.Config, ipc.Hello) (*ipc.Client, error)

// newLink joins a broker that is already running, so that its browser stays up
// for this client. Only a call starts one.
func newLink(ctx context.Context, env config.Env, dir, session string) *link {
	l := &link{env: env, dir: dir, hello: ipc.Hello{Holds: true, Session: session}, slot: make(chan *ipc.Client, 1)}
	l.life, l.end = context.WithCancel(ctx)
	go func() {
		client, _ := l.open(l.life, ipc.Dial, 0) // the first call tries again, and reports
		l.slot <- client
	}()
	return l
}

// open reads the configuration each time: a browser may have been installed since.
func (l *link) open(ctx context.Context, connect connector, shortLives int) (*ipc.Client, error) {
	cfg, err := config.Load(l.env, l.dir)
	if err != nil {
		return nil, err
	}
	client, err := connect(ctx, cfg, l.hello)
	if err != nil {
		return nil, err
	}
	l.cfg.Store(cfg)
	l.watchers.Go(func() { l.watch(client, shortLives) })
	return client, nil
}

// variables returns those that the secrets' commands need. It is for a call, once get has succeeded.
func (l *link) variables() config.Env { return l.cfg.Load().SecretVariables(os.Environ()) }

// asks reports whether the settings have hosts at which a write waits for the person. It is for a call too.
func (l *link) asks() bool { return len(l.cfg.Load().Limits.AskHosts) > 0 }

// watch replaces a broker that dies. Its browser is still running, and without a
// broker nobody would ever close it.
func (l *link) watch(client *ipc.Client, shortLives int) {
	born := time.Now()
	<-client.Done()
	if shortLives++; time.Since(born) > shortLife {
		shortLives = 0
	}
	if !client.Dismissed() && shortLives < maxShortLives {
		_, _ = l.renew(l.life, shortLives)
	}
}

// get returns a live connection, starting a broker if there is none.
func (l *link) get(ctx context.Context) (*ipc.Client, error) { return l.renew(ctx, 0) }

func (l *link) renew(ctx context.Context, shortLives int) (client *ipc.Client, err error) {
	select {
	case client = <-l.slot:
		defer func() { l.slot <- client }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := context.Cause(ctx); err != nil {
		return client, err
	}
	if client != nil && !routine.Ended(client.Done()) {
		cfg, err := l.cfg.Load().Current()
		if err != nil {
			return client, err
		}
		if cfg.Paths.Home == l.cfg.Load().Paths.Home {
			l.cfg.Store(cfg)
			return client, nil
		}
		old := client // the file now names another profile
		l.watchers.Go(func() { old.Retire(l.life) })
	}
	return l.open(ctx, ipc.Connect, shortLives)
}

// release closes a session's tabs. If no broker was joined, or it was stopped, there are none, and none is started.
func (l *link) release(ctx context.Context, session string) {
	select {
	case client := <-l.slot:
		l.slot <- client
		if client == nil || client.Dismissed() {
			return
		}
	case <-ctx.Done():
		return
	}
	if client, _ := l.get(ctx); client != nil { // a wrong setting must not keep the tabs open
		client.Send(ipc.Request{Op: ipc.OpRelease, Session: session})(ctx)
	}
}

func (l *link) close() {
	l.end()
	if client := <-l.slot; client != nil {
		client.Close()
	}
	l.watchers.Wait()
}
