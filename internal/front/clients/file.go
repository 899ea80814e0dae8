package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
)

// file is a client that has its servers under a key of a JSON file.
type file struct{ path, key string }

// listed is a server in such a file.
type listed struct {
	Command, URL string
	Args         []any
	Env          map[string]any
}

func (f file) entry(context.Context) (string, error) {
	entry, err := f.read()
	if entry == nil {
		return "", err
	}
	return cmp.Or(entry.Command, entry.URL, "something else"), nil
}

// read returns nil if there is no server of our name.
func (f file) read() (*listed, error) {
	data, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	members, err := jsonc.Members(data)
	var servers map[string]json.RawMessage
	for _, m := range members {
		if m.Key == f.key && json.Unmarshal(m.Value, &servers) != nil {
			err = fmt.Errorf("%q is not an object", f.key)
		}
	}
	if err != nil || servers[server] == nil {
		return nil, f.failure(err)
	}
	entry := new(listed)
	_ = json.Unmarshal(servers[server], entry) // what is not understood is not ours
	return entry, nil
}

func (f file) add(_ context.Context, adapter string) error {
	entry := new(hujson.Object)
	jsonc.Set(entry, "command", hujson.String(adapter))
	jsonc.Set(entry, "type", hujson.String("stdio"))
	entry.Members[1].Name.BeforeExtra = hujson.Extra(" ")
	return f.failure(jsonc.Edit(f.path, func(root *hujson.Object) error {
		servers, ok := jsonc.Get(root, f.key).(*hujson.Object)
		if !ok { // or it is null
			servers = new(hujson.Object)
			jsonc.Set(root, f.key, servers)
		}
		jsonc.Set(servers, server, entry)
		return nil
	}))
}

func (f file) repoint(_ context.Context, adapter string) error {
	return f.failure(jsonc.Edit(f.path, func(root *hujson.Object) error {
		if servers, ok := jsonc.Get(root, f.key).(*hujson.Object); ok {
			if entry, ok := jsonc.Get(servers, server).(*hujson.Object); ok {
				jsonc.Set(entry, "command", hujson.String(adapter))
			}
		}
		return nil
	}))
}

func (f file) remove(context.Context) error {
	return f.failure(jsonc.Edit(f.path, func(root *hujson.Object) error {
		if servers, ok := jsonc.Get(root, f.key).(*hujson.Object); ok {
			jsonc.Delete(servers, server)
		}
		return nil
	}))
}

func (f file) failure(err error) error {
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", f.path, err)
	}
	return nil
}
