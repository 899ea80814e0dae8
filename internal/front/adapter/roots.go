package adapter

import (
	"context"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// rootsTimeout gives up on a client that offers roots and does not list them.
	rootsTimeout = 5 * time.Second
	// From this version on a server cannot call its client; it asks in a result.
	statelessProtocol = "2026-07-28"
	rootsInput        = "roots"
)

// roots remembers the client's project directories.
type roots struct {
	known atomic.Pointer[[]string]
	// fresh says that the client would tell us of a change to them, and has not.
	fresh atomic.Bool
}

func (r *roots) forget() { r.fresh.Store(false) }

// last returns the roots that the client gave last, without asking it.
func (r *roots) last() []string {
	if known := r.known.Load(); known != nil {
		return *known
	}
	return nil
}

// get returns the client's roots, or else the result that asks the client to
// repeat its call with them.
func (r *roots) get(ctx context.Context, request *mcp.CallToolRequest) ([]string, *mcp.CallToolResult) {
	if capabilities := request.ClientCapabilities(); capabilities == nil || capabilities.RootsV2 == nil {
		return nil, nil
	}
	if request.ProtocolVersion() >= statelessProtocol {
		if answer, asked := request.Params.InputResponses[rootsInput]; asked {
			list, _ := answer.(*mcp.ListRootsResult)
			r.known.Store(new(directories(list)))
			return r.last(), nil
		}
		return nil, &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsInput: &mcp.ListRootsParams{}}}
	}
	if r.fresh.Load() {
		return r.last(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	list, err := request.Session.ListRoots(ctx, nil)
	dirs := directories(list)
	if err == nil {
		r.known.Store(&dirs)
		r.fresh.Store(true)
	}
	return dirs, nil
}

func directories(list *mcp.ListRootsResult) []string {
	if list == nil {
		return nil
	}
	var dirs []string
	for _, root := range list.Roots {
		if root == nil {
			continue
		}
		if u, err := url.Parse(root.URI); err == nil && u.Scheme == "file" && filepath.IsAbs(u.Path) {
			dirs = append(dirs, filepath.Clean(u.Path))
		}
	}
	return dirs
}
