package session

import (
	"context"
	"fmt"
	"maps"
	"regexp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

// emulation is what a tab emulates. It ends with the worker, so it is kept here
// for the next one.
type emulation struct {
	// settings are the arguments of the last emulate.
	settings action.Args
	// size is from resize_page, which would otherwise resize a window that other
	// sessions share. It holds while settings name no viewport.
	size string
}

func (e emulation) none() bool { return len(e.settings) == 0 && e.size == "" }

// args returns the arguments of the worker's emulate for this page.
func (e emulation) args(pageID any) action.Args {
	args := action.Args{"pageId": pageID}
	maps.Copy(args, e.settings)
	if args.String("viewport") == "" && e.size != "" {
		args["viewport"] = e.size
	}
	return args
}

func (c *call) emulate(ctx context.Context) (string, error) {
	return "Emulation set.", c.changeEmulation(ctx, func(e *emulation) {
		headers := e.settings["extraHttpHeaders"]
		e.settings = maps.Clone(c.Args)
		delete(e.settings, "page")
		if headers != nil && !c.Args.Has("extraHttpHeaders") {
			e.settings["extraHttpHeaders"] = headers
		}
	})
}

var viewportSize = regexp.MustCompile(`^[0-9]+x[0-9]+`)

func (c *call) resizePage(ctx context.Context) (string, error) {
	size := fmt.Sprintf("%dx%d", c.Args.Int("width"), c.Args.Int("height"))
	return "Resized to " + size + ".", c.changeEmulation(ctx, func(e *emulation) {
		e.size = size
		if viewport := e.settings.String("viewport"); viewport != "" {
			e.settings = maps.Clone(e.settings)
			e.settings["viewport"] = viewportSize.ReplaceAllString(viewport, size)
		}
	})
}

func (c *call) changeEmulation(ctx context.Context, change func(*emulation)) error {
	t, _, err := c.tab()
	if err != nil {
		return err
	}
	var next emulation
	c.inspect(func(*tabSet) { next = t.emulation })
	change(&next)
	_, err = c.perform(ctx, "emulate", func(h *hold) action.Args { return next.args(h.id) })
	if err == nil {
		c.inspect(func(*tabSet) { t.emulation = next })
	}
	return err
}
