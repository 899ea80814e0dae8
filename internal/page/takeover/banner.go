package takeover

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// Ask shows a message with two buttons over the page, and over each page that
// follows it, until the person presses one.
func Ask(ctx context.Context, p *page.Page, message string) (done bool, err error) {
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = closeBanner(p.Main()).Do(ctx)
	}()
	for ; ctx.Err() == nil; time.Sleep(page.RetryPause) {
		if done, err := showBanner(p.Main(), message).Run(ctx); err == nil {
			return done, nil
		}
	}
	return false, context.Cause(ctx)
}
