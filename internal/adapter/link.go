package adapter

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// link is the adapter's connection to whichever broker is running.
type link struct {
	env   config.Env
	dir   string
	hello ipc.Hello
	// slot holds the connection, or nil, while nobody is replacing it.
	slot chan *ipc.Client
}

// newLink joins a broker that is already running, so that its browser stays up
// for this client. Only a call starts one.
func newLink(ctx context.Context, env config.Env, dir, session string) *link {
	l := &link{env: env, dir: dir, hello: ipc.Hello{Holds: true, Session: session}, slot: make(chan *ipc.Client, 1)}
	go func() {
		client, _ := l.open(ctx, ipc.Dial) // the first call tries again, and reports
		l.slot <- client
	}()
	return l
}

// open reads the configuration each time: a browser may have been installed since.
func (l *link) open(ctx context.Context, connect func(context.Context, *config.Config, ipc.Hello) (*ipc.Client, error)) (*ipc.Client, error) {
	cfg, err := config.Load(l.env, l.dir)
	if err != nil {
		return nil, err
	}
	return connect(ctx, cfg, l.hello)
}

// get returns a live connection, starting a broker if there is none.
func (l *link) get(ctx context.Context) (client *ipc.Client, err error) {
	select {
	case client = <-l.slot:
		defer func() { l.slot <- client }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := context.Cause(ctx); err != nil {
		return client, err
	}
	if client != nil {
		select {
		case <-client.Done():
		default:
			return client, nil
		}
	}
	return l.open(ctx, ipc.Connect)
}

func (l *link) close() {
	if client := <-l.slot; client != nil {
		client.Close()
	}
}
