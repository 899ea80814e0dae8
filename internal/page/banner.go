package page

import (
	"context"
	"time"
)

// Ask shows a message with two buttons over the page, and over each page that
// follows it, until the person presses one.
func (p *Page) Ask(ctx context.Context, message string) (done bool, err error) {
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = p.run(ctx, p.mainFrame(), "closeBanner")
	}()
	for ; ctx.Err() == nil; time.Sleep(RetryPause) {
		if done, err := help[bool](ctx, p, p.mainFrame(), "showBanner", message); err == nil {
			return done, nil
		}
	}
	return false, context.Cause(ctx)
}
