// Package remote is `opencode-gateway serve`: the engine as an MCP endpoint for
// clients that are trusted only as far as their credentials say.
//
// No prompt or handle raises a policy. OpenCode's IDs and error messages never leave,
// and no request can end another's job.
package remote

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"time"

	"golang.org/x/net/netutil"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/logfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

const (
	maxConnections = 2048
	// totalRequests is how many all credentials together may have under way.
	totalRequests = 512
	// requestTimeout allows for a moderation and the longest wait.
	requestTimeout = 2 * time.Minute
	// drainTimeout is how long replies under way get at the end.
	drainTimeout = 5 * time.Second
)

// Gateway serves one workspace.
type Gateway struct {
	settings  *settings.Settings
	workspace *workspace.Workspace
	engine    *engine.Engine
	keys      *handle.Keys

	gate     *gate
	catalog  catalog
	screener *screener
	follower *follower

	log     *slog.Logger
	logFile *logfile.File
	audit   *auditLog

	// life ends when the gateway stops.
	life context.Context
	end  context.CancelFunc
	// approving is held while a claim's approvals are read and written back.
	approving turn.Queue
}

// Open checks all that the gateway needs, OpenCode too. The caller must call Close.
func Open(ctx context.Context, s *settings.Settings, w *workspace.Workspace) (_ *Gateway, err error) {
	g := &Gateway{settings: s, workspace: w, gate: newGate(s.Serve)}
	if g.gate.origins, err = settings.AllowedOrigins(); err != nil {
		return nil, err
	}
	if _, err = g.gate.credentials.Load(); err != nil {
		return nil, err
	}
	if g.keys, err = handle.Load(s.Serve.SecretFile); err != nil {
		return nil, err
	}
	if g.logFile, g.log, err = s.OpenLog(); err != nil {
		return nil, err
	}
	if g.audit, err = openAudit(filepath.Join(s.StateDir, "audit.jsonl")); err != nil {
		_ = g.logFile.Close()
		return nil, err
	}
	g.life, g.end = context.WithCancel(ctx)
	g.engine = engine.New(s, engine.NoFiles, g.log)
	moderators := g.engine
	if !onLoopback(s.OpenCode.URL) {
		own := *s
		own.OpenCode.URL = ""
		moderators = engine.New(&own, engine.NoFiles, g.log)
	}
	g.catalog = catalog{s, w, g.engine}
	g.screener = &screener{moderators, s, w, g.log, g.audit, quota{what: "moderations", each: 2, total: 8}}
	g.follower = &follower{
		life: g.life, settings: s, credentials: g.gate.credentials, keys: g.keys, log: g.log,
		jobs: quota{what: "jobs", each: s.Serve.Limits.Jobs, total: s.Serve.Limits.TotalJobs},
	}
	g.gate.endpoint, g.gate.audit = g.newEndpoint(), g.audit
	if err := g.prepare(); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func onLoopback(address string) bool {
	u, _ := url.Parse(address) // the settings have checked it
	ip, _ := netip.ParseAddr(u.Hostname())
	return address == "" || u.Hostname() == "localhost" || ip.IsLoopback()
}

func (g *Gateway) prepare() (err error) {
	if g.settings.Serve.OAuth.Issuer != "" {
		if g.gate.tokens, err = newTokenVerifier(g.life, g.settings.Serve.OAuth, g.log); err != nil {
			return err
		}
	}
	server, release, err := g.engine.Acquire(g.life, g.workspace)
	if err != nil {
		return err
	}
	defer release()
	if err := server.Catalog.CheckModel(g.life, g.settings.Defaults.Model); err != nil {
		return err
	}
	if g.settings.OpenCode.URL != "" { // so this server is never replaced
		g.follower.keepAdopting(server)
	}
	_, err = engine.With(g.life, g.screener.engine, g.workspace, func(s *engine.Server) (any, error) {
		return nil, s.Catalog.CheckModel(g.life, g.settings.Serve.Moderator.Model)
	})
	return err
}

// Serve answers requests until the context of Open ends.
func (g *Gateway) Serve(listener net.Listener) error {
	server := &http.Server{
		Handler: g.gate, MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: requestTimeout + drainTimeout, IdleTimeout: time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	select {
	case err := <-failed:
		return err
	case <-g.life.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	_ = server.Shutdown(ctx)
	return server.Close()
}

// Close ends the servers that the gateway started. Jobs at opencode.url go on.
func (g *Gateway) Close() {
	g.end()
	g.engine.Close()
	g.screener.engine.Close()
	g.follower.running.Wait()
	_ = g.audit.file.Close()
	_ = g.logFile.Close()
}
