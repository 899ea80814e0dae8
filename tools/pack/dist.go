package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
)

// chooser stands in bin of the package that has every platform's programs.
const chooser = `#!/bin/sh
case $(uname -m) in x86_64) processor=amd64 ;; aarch64 | arm64) processor=arm64 ;; *) processor=unknown ;; esac
case $(uname -s) in Darwin) system=darwin ;; *) system=linux ;; esac
exec "$(dirname "$(readlink -f "$0")")/$system-$processor/%s" "$@"
`

// dist writes a tarball for each platform, and the one for them all that a release publishes.
func dist(dir string, platforms []string) error {
	release, err := common()
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	prefix := filepath.Join(dir, name+"-"+version.Number)
	for _, platform := range platforms {
		c, err := build(platform)
		if err != nil {
			return err
		}
		for program := range programs {
			release["bin/"+platform+"/"+program], release["bin/"+program] = c["bin/"+program], fmt.Appendf(nil, chooser, program)
		}
		if err := c.archive(prefix + "-" + platform + ".tgz"); err != nil {
			return err
		}
	}
	if err := release.describe(platforms); err != nil {
		return err
	}
	return release.archive(prefix + ".tgz")
}

// archive writes the same bytes for the same contents.
func (c contents) archive(path string) error {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	for _, file := range slices.Sorted(maps.Keys(c)) {
		err := archive.WriteHeader(&tar.Header{Name: "package/" + file, Mode: int64(mode(file)), Size: int64(len(c[file])), ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err == nil {
			_, err = archive.Write(c[file])
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		return err
	}
	fmt.Println(path)
	return os.WriteFile(path, data.Bytes(), 0o644)
}
