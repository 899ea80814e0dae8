package record

import "golang.org/x/sys/unix"

// born returns when a file was made, which moving it does not change. It is 0 if the file system does not say.
func born(path string) int64 {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return 0
	}
	return st.Btim.Nano()
}
