package atomicfile

import (
	"fmt"
	"os"
	"syscall"
)

// MakePrivateDir refuses a directory that someone else put there, as anyone can in /tmp.
func MakePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a directory that you own", dir)
	}
	return os.Chmod(dir, 0o700)
}
