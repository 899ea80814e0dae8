package local

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

// progressInterval is well inside the 60 s after which clients give up on a silent call.
const progressInterval = 5 * time.Second

// reportProgress tells the client what is going on: at each change, and now and then.
func reportProgress(ctx context.Context, call tool.Call) (tell func(string), stop func()) {
	token := call.Params.GetProgressToken()
	if token == nil {
		return func(string) {}, func() {}
	}
	changes, last := make(chan string, 1), ""
	stop = routine.Beside(ctx, func(ctx context.Context) {
		progress := mcp.ProgressNotificationParams{ProgressToken: token, Message: "Starting"}
		for ticks := time.Tick(progressInterval); ctx.Err() == nil; {
			progress.Progress++
			_ = call.Session.NotifyProgress(ctx, &progress)
			select {
			case progress.Message = <-changes:
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return func(message string) {
		if message != last && len(changes) == 0 {
			last = message
			changes <- message
		}
	}, stop
}
