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

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
)

// configFiles returns OpenCode's global files, the one that wins first.
func configFiles() (files []string) {
	home, _ := os.UserHomeDir()
	for _, file := range []string{"opencode.jsonc", "opencode.json", "config.json"} {
		files = append(files, filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode", file))
	}
	return files
}

// chooseFile returns the file whose list counts, since one file's replaces another's; or else a file for a new list.
func chooseFile() string {
	files := configFiles()
	for _, file := range files {
		data, _ := os.ReadFile(file)
		members, err := jsonc.Members(data)
		// One that is not understood may hold the list.
		if err != nil || slices.ContainsFunc(members, func(m jsonc.Member) bool { return m.Key == "plugin" }) {
			return file
		}
	}
	if _, err := os.Stat(files[0]); err == nil {
		return files[0]
	}
	return files[1]
}

func register(dir string) error {
	file := chooseFile()
	if err := jsonc.Edit(file, func(root *hujson.Object) error { return add(root, dir) }); err != nil {
		return fmt.Errorf("%s is unchanged: %w\nAdd %q to its \"plugin\" list yourself", file, err, dir)
	}
	fmt.Println("The plugin is in", file)
	return nil
}

func unregister(dir string) (err error) {
	for _, file := range configFiles() {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(name)) {
			err = errors.Join(err, jsonc.Edit(file, func(root *hujson.Object) error { remove(root, dir); return nil }))
		}
	}
	return err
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

func add(root *hujson.Object, dir string) error {
	if jsonc.Get(root, "plugin") == nil {
		jsonc.Set(root, "plugin", new(hujson.Array))
	}
	list, ok := jsonc.Get(root, "plugin").(*hujson.Array)
	if !ok {
		return errors.New(`"plugin" is not a list`)
	}
	// It may be there in this form or another.
	if !slices.ContainsFunc(list.Elements, func(e hujson.Value) bool { return strings.Contains(filepath.Base(spec(e)), name) }) {
		jsonc.Prepend(list, hujson.String(dir))
	}
	return nil
}

// remove takes out the entry, and the list too if that leaves nothing in it.
func remove(root *hujson.Object, dir string) {
	list, ok := jsonc.Get(root, "plugin").(*hujson.Array)
	if !ok {
		return
	}
	if i := slices.IndexFunc(list.Elements, func(e hujson.Value) bool { return spec(e) == dir }); i >= 0 {
		if jsonc.Remove(list, i); len(list.Elements)+len(list.AfterExtra) == 0 {
			jsonc.Delete(root, "plugin")
		}
	}
}
