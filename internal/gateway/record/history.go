package record

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	// maxWholeHistory is the size of the largest repository whose commits are all kept, so that it comes back with
	// no network. Of a larger one, only those that no remote has are.
	maxWholeHistory = 100 << 20
	// maxHistory is the most that is packed at once.
	maxHistory = 500 << 20
	// maxChain is how many packs may build on each other.
	maxChain = 50
)

// history says which of a repository's commits have private copies, so that only new ones are packed.
type history struct {
	Version int      `json:"version"`
	Tips    []string `json:"tips"`
	Packs   []string `json:"packs"`
}

// histories keeps the commits and refs of the workspaces' own repositories.
type histories struct {
	root   root
	copies *copies
}

// keepRepository reads a repository's refs, and sees that the commits are kept. Its Refs are nil if git refuses it.
func (s *histories) keepRepository(ctx context.Context, dir string) (Repository, error) {
	own, remote := repo(dir).refs(ctx)
	tips := own.tips()
	path := s.root.path("histories", config.Key(dir))
	var known history
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &known) != nil || known.Version != formatVersion || len(where(known.Packs, s.copies.has)) < len(known.Packs) {
		known = history{}
	}
	if !slices.ContainsFunc(tips, func(tip string) bool { return !among(known.Tips, tip) }) {
		return Repository{Dir: dir, Refs: own, Packs: known.Packs}, nil
	}
	if repo(dir).size(ctx) <= maxWholeHistory {
		remote = nil
	}
	known, err := s.extend(ctx, repo(dir), known, tips, remote)
	if err != nil {
		return Repository{}, err
	}
	return Repository{Dir: dir, Refs: own, Packs: known.Packs}, atomicfile.Write(path, []byte(text.Marshal(known)))
}

// extend packs what some commits add to a history. If git cannot, or they are too large, the history has no packs.
func (s *histories) extend(ctx context.Context, r repo, known history, tips, remote []string) (history, error) {
	if known.Packs != nil && len(known.Packs) < maxChain {
		if pack, err := s.pack(ctx, r, tips, slices.Concat(known.Tips, remote)); pack != "" || err != nil {
			return history{formatVersion, tips, append(known.Packs, pack)}, err
		}
	}
	pack, err := s.pack(ctx, r, tips, remote) // the earlier tips may have been pruned
	return history{formatVersion, tips, strings.Fields(pack)}, err
}

// pack returns the name of a new private copy, or "". It fails only if the store does.
func (s *histories) pack(ctx context.Context, r repo, tips, known []string) (name string, err error) {
	f, err := os.CreateTemp(s.root.path("copies"), "pack-")
	if err != nil {
		return "", err
	}
	defer func() {
		if err = cmp.Or(ctx.Err(), err, f.Close()); err != nil || name == "" {
			_ = os.Remove(f.Name())
		}
	}()
	packing, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.command(packing, "pack-objects", "--revs", "--stdout", "--quiet", "--missing=allow-any", "--delta-base-offset", "--window=0")
	cmd.Stdin = strings.NewReader(strings.Join(slices.Concat(tips, []string{"--not"}, known), "\n") + "\n")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return "", err
	}
	size, err := io.Copy(f, io.LimitReader(output, maxHistory))
	if size == maxHistory || err != nil {
		stop()
	}
	if cmd.Wait() != nil || size == maxHistory {
		return "", err
	}
	return filepath.Base(f.Name()), err
}

var kilobytes = regexp.MustCompile(`(?m)^size(?:-pack)?: (\d+)$`)

// size counts the bytes of its objects.
func (r repo) size(ctx context.Context) (size int) {
	counted, _ := r.run(ctx, "count-objects", "--verbose") // then packing fails too
	for _, match := range kilobytes.FindAllStringSubmatch(counted, -1) {
		n, _ := strconv.Atoi(match[1])
		size += n << 10
	}
	return size
}

// unpack gives a repository the commits that some private copies hold.
func (s *histories) unpack(ctx context.Context, r repo, packs []string) error {
	for _, name := range where(packs, s.copies.has) {
		f, err := os.Open(s.copies.path(name))
		if err != nil {
			return err
		}
		cmd := r.command(ctx, "index-pack", "--stdin")
		cmd.Stdin = f
		_, err = git.Output(cmd)
		if err = cmp.Or(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}
