package handle

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

const secretVersion, secretSize = 1, 32

type secretFile struct {
	Version int    `json:"version"`
	Secret  []byte `json:"secret"`
}

// Load reads the secret, making it first if there is none.
func Load(path string) (*Keys, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = create(path)
	}
	if err != nil {
		return nil, problem.New(problem.ConfigInvalid, "%v", err)
	}
	var f secretFile
	if json.Unmarshal(data, &f) != nil || f.Version != secretVersion || len(f.Secret) < secretSize {
		return nil, problem.New(problem.ConfigInvalid, "%s is not a secret that this gateway made; move it away for a new one, which ends every session", path)
	}
	return derive(f.Secret), nil
}

// create gives replicas that start together the same secret.
func create(path string) ([]byte, error) {
	unlock, err := atomicfile.Lock(path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if data, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	f := secretFile{secretVersion, make([]byte, secretSize)}
	_, _ = rand.Read(f.Secret) // it never fails
	data, _ := json.Marshal(f)
	return data, atomicfile.WriteDurably(path, data)
}
