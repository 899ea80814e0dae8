package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

// configFiles returns OpenCode's global files, the one that wins first.
func configFiles() (files []string) {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	return []string{filepath.Join(dir, "opencode.jsonc"), filepath.Join(dir, "opencode.json")}
}

// register adds the plugin to the file whose list counts: one file's replaces another's.
func register(dir string) error {
	files := configFiles()
	chosen := files[len(files)-1]
	for _, test := range []func([]byte, error) bool{
		func(_ []byte, err error) bool { return err == nil },
		func(data []byte, _ error) bool { doc, err := parse(data); return err == nil && doc.list() != nil },
	} {
		if i := slices.IndexFunc(files, func(file string) bool { return test(os.ReadFile(file)) }); i >= 0 {
			chosen = files[i]
		}
	}
	if err := edit(chosen, func(d *document) error { return d.add(dir) }); err != nil {
		return fmt.Errorf("%s is unchanged: %w\nAdd %q to its \"plugin\" list yourself", chosen, err, dir)
	}
	fmt.Println("The plugin is in", chosen)
	return nil
}

func unregister(dir string) (err error) {
	for _, file := range configFiles() {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(name)) {
			err = errors.Join(err, edit(file, func(d *document) error { d.remove(dir); return nil }))
		}
	}
	return err
}

// edit keeps the file's mode, and writes through a link, as from a repository of dotfiles.
func edit(path string, change func(*document) error) error {
	path = config.Canonical(path)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	d, err := parse(data)
	if err == nil {
		err = change(d)
	}
	if err != nil || bytes.Equal(d.bytes(), data) {
		return err
	}
	info, statErr := os.Stat(path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), atomicfile.Write(path, d.bytes())); err != nil || statErr != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}

// document is a JSON file with comments, which keeps every byte that is not changed.
type document struct {
	mark  []byte // the byte order mark, if there is one
	value hujson.Value
	root  *hujson.Object
}

func parse(data []byte) (_ *document, err error) {
	d := new(document)
	if rest, ok := bytes.CutPrefix(data, []byte("\ufeff")); ok {
		d.mark, data = data[:len(data)-len(rest)], rest
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	if d.value, err = hujson.Parse(data); err != nil {
		if d.value, err = hujson.Parse(append(slices.Clip(data), '\n')); err != nil { // a comment may end the file
			return nil, err
		}
	}
	if d.root, _ = d.value.Value.(*hujson.Object); d.root == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return d, nil
}

func (d *document) bytes() []byte { return slices.Concat(d.mark, d.value.Pack()) }

func isPluginKey(m hujson.ObjectMember) bool {
	return m.Name.Value.(hujson.Literal).String() == "plugin"
}

// list returns the plugin list's value, or nil.
func (d *document) list() *hujson.Value {
	for i, member := range slices.Backward(d.root.Members) { // the last of two counts
		if isPluginKey(member) {
			return &d.root.Members[i].Value
		}
	}
	return nil
}

// spec returns what an entry names, alone or before its options.
func spec(entry hujson.Value) string {
	if pair, ok := entry.Value.(*hujson.Array); ok && len(pair.Elements) > 0 {
		entry = pair.Elements[0]
	}
	literal, _ := entry.Value.(hujson.Literal)
	var s string
	_ = json.Unmarshal(literal, &s)
	return s
}

// spaceBefore returns the white space that ends some comments and space.
func spaceBefore(extra hujson.Extra) hujson.Extra {
	space := extra[len(bytes.TrimRight(extra, " \t\r\n")):]
	if i := bytes.LastIndexByte(space, '\n'); i > 0 && space[i-1] == '\r' {
		return slices.Clone(space[i-1:])
	} else if i >= 0 {
		return slices.Clone(space[i:])
	}
	return nil
}

// add puts the entry first, where no comma or comment of the user's has to move.
func (d *document) add(dir string) error {
	if d.list() == nil {
		member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String("plugin")}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: new(hujson.Array)}}
		if len(d.root.Members) > 0 {
			member.Name.BeforeExtra = spaceBefore(d.root.Members[0].Name.BeforeExtra)
		}
		d.root.Members = slices.Insert(d.root.Members, 0, member)
	}
	list, ok := d.list().Value.(*hujson.Array)
	if !ok {
		return errors.New(`"plugin" is not a list`)
	}
	if slices.ContainsFunc(list.Elements, func(e hujson.Value) bool { return strings.Contains(filepath.Base(spec(e)), name) }) {
		return nil // in this form or another
	}
	entry := hujson.Value{Value: hujson.String(dir)}
	if len(list.Elements) > 0 {
		entry.BeforeExtra = spaceBefore(list.Elements[0].BeforeExtra)
	}
	list.Elements = slices.Insert(list.Elements, 0, entry)
	return nil
}

// remove takes out the entry, and the list too if that leaves nothing in it.
func (d *document) remove(dir string) {
	if d.list() == nil {
		return
	}
	list, _ := d.list().Value.(*hujson.Array)
	if list == nil {
		return
	}
	i := slices.IndexFunc(list.Elements, func(e hujson.Value) bool { return spec(e) == dir })
	if i < 0 {
		return
	}
	comments := list.Elements[i].BeforeExtra
	list.Elements = slices.Delete(list.Elements, i, i+1)
	if after := &list.AfterExtra; len(bytes.TrimSpace(comments)) > 0 {
		if i < len(list.Elements) {
			after = &list.Elements[i].BeforeExtra
		}
		*after = slices.Concat(comments, *after)
	}
	if len(list.Elements)+len(list.AfterExtra) == 0 {
		d.root.Members = slices.DeleteFunc(d.root.Members, func(m hujson.ObjectMember) bool {
			same, _ := m.Value.Value.(*hujson.Array)
			return same == list && len(bytes.TrimSpace(m.Name.BeforeExtra)) == 0
		})
	}
}
