package broker

import (
	"context"
	"os"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// titleTimeout lets status describe a browser that has stopped answering.
const titleTimeout = 2 * time.Second

func (b *Broker) status(ctx context.Context) *ipc.Status {
	b.browsers.settle()
	status := &ipc.Status{
		Running: true,
		Broker: ipc.BrokerStatus{
			PID:         os.Getpid(),
			Version:     version.Number,
			Profile:     b.cfg.Browser.Profile,
			Log:         b.cfg.Paths.Log(),
			Clients:     int(b.clients.Load()),
			MemoryBytes: proc.Resident(os.Getpid()),
		},
		Sessions: []ipc.SessionStatus{},
	}
	if r := b.browsers.running(); r != nil {
		status.Browser = &ipc.BrowserStatus{PID: r.PID, Executable: r.Settings.Executable, Headless: r.Settings.Headless, Attached: r.Place}
		ctx, cancel := context.WithTimeout(ctx, titleTimeout)
		defer cancel()
		_ = r.cdp.RefreshTitles(ctx)
	} else {
		status.Prompting = b.browsers.guest() && b.browsers.latest() != nil
	}
	for _, s := range b.sessions.all() {
		session := s.Status()
		if session.WorkerPID != nil {
			session.WorkerMemoryBytes = proc.Resident(*session.WorkerPID)
		}
		status.Sessions = append(status.Sessions, session)
	}
	return status
}
