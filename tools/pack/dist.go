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

// chooser stands in bin of the main package. It becomes the program, so no Node process stays beside that.
// A package manager puts the platform's package inside the main one, or next to it.
const chooser = `#!/bin/sh
case $(uname -m) in x86_64) processor=amd64 ;; aarch64 | arm64) processor=arm64 ;; *) processor=unknown ;; esac
case $(uname -s) in Darwin) system=darwin ;; *) system=linux ;; esac
main=$(dirname "$(readlink -f "$0")")/..
for dir in "$main/node_modules" "$main/.."; do
	program=$dir/opencode-browser-mcp-$system-$processor/bin/%s
	[ -x "$program" ] && exec "$program" "$@"
done
echo "opencode-browser-mcp has no programs for $system-$processor. Install it again, with its optional dependencies." >&2
exit 1
`

// dist writes a package for each platform, and the main one, which depends on whichever of those fits the machine.
func dist(dir string, platforms []string) error {
	main, err := gather(common...)
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	prefix, optional := filepath.Join(dir, name+"-"+version.Number), map[string]string{}
	for _, platform := range platforms {
		c, err := build(platform)
		if err == nil {
			err = c.archive(prefix + "-" + platform + ".tgz")
		}
		if err != nil {
			return err
		}
		optional[name+"-"+platform] = version.Number
	}
	for program := range programs {
		main["bin/"+program] = fmt.Appendf(nil, chooser, program)
	}
	if err := main.describe(map[string]any{"dependencies": nil, "optionalDependencies": optional}); err != nil {
		return err
	}
	return main.archive(prefix + ".tgz")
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
