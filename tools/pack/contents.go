package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const name = "opencode-browser-mcp"

// programs maps each command to its source.
var programs = map[string]string{"opencode-browser-mcp": "./cmd/adapter", "opencode-browser": "./cmd/broker", "opencode-gateway": "./cmd/gateway"}

// contents are a package's files, by path. Those under bin are programs.
type contents map[string][]byte

func mode(path string) fs.FileMode {
	if strings.HasPrefix(path, "bin/") {
		return 0o755
	}
	return 0o644
}

// gather returns the files under some paths of the checkout.
func gather(roots ...string) (contents, error) {
	c := contents{}
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".test.js") {
				c[path], err = os.ReadFile(path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// common are in every package.
var common = []string{".claude-plugin/plugin.json", "CHANGELOG.md", "LICENSE", "README.md", "SECURITY.md", "docs", "plugin", "skills"}

// describe adds package.json: the checkout's, without what only a checkout needs, and with some other members.
func (c contents) describe(members map[string]any) error {
	var manifest map[string]any
	data, err := os.ReadFile("package.json")
	if err = errors.Join(err, json.Unmarshal(data, &manifest)); err != nil {
		return err
	}
	bin := map[string]string{}
	for program := range programs {
		bin[program] = "bin/" + program
	}
	manifest["bin"], manifest["private"], manifest["files"], manifest["devDependencies"] = bin, nil, nil, nil
	maps.Copy(manifest, members)
	maps.DeleteFunc(manifest, func(_ string, value any) bool { return value == nil })
	c["package.json"], err = json.MarshalIndent(manifest, "", "  ")
	return err
}

// build returns the package for one platform, such as linux-amd64. It is whole, with the worker, so that unpacking
// it is enough to install it. Nothing of this machine or this moment gets into the programs.
func build(platform string) (contents, error) {
	c, err := gather(append(slices.Clone(common), "node_modules/chrome-devtools-mcp")...)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pack-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	system, processor, _ := strings.Cut(platform, "-")
	for program, source := range programs {
		cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", filepath.Join(dir, program), source)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("building %s for %s: %w\n%s", program, platform, err, out)
		}
		if c["bin/"+program], err = os.ReadFile(filepath.Join(dir, program)); err != nil {
			return nil, err
		}
	}
	return c, c.describe(map[string]any{
		"name": name + "-" + platform, "mcpName": nil, "bundleDependencies": []string{"chrome-devtools-mcp"},
		"os": []string{system}, "cpu": []string{strings.Replace(processor, "amd64", "x64", 1)},
	})
}
