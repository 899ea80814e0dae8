package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

func packageDir(prefix string) (string, error) {
	return filepath.Abs(filepath.Join(prefix, "share", name))
}

// install copies the package under prefix, so that it does not depend on the checkout.
func install(prefix string) error {
	dir, err := packageDir(prefix)
	if err != nil {
		return err
	}
	c, err := build(runtime.GOOS + "-" + runtime.GOARCH)
	if err != nil {
		return err
	}
	// A program that is running cannot be written to, only replaced.
	stage := dir + ".new"
	_ = os.RemoveAll(stage)
	for file, data := range c {
		path := filepath.Join(stage, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, mode(file))); err != nil {
			return err
		}
	}
	bin := filepath.Join(dir, "..", "..", "bin")
	if err := errors.Join(os.RemoveAll(dir), os.Rename(stage, dir), os.MkdirAll(bin, 0o755)); err != nil {
		return err
	}
	for program := range programs {
		link, target := filepath.Join(bin, program), filepath.Join(dir, "bin", program)
		if current, _ := os.Readlink(link); current != target {
			if err := os.Symlink(target, link); err != nil {
				return fmt.Errorf("%w; move it away, or choose another PREFIX", err)
			}
		}
	}
	fmt.Println("Installed the commands in", bin)
	if !slices.Contains(filepath.SplitList(os.Getenv("PATH")), bin) {
		fmt.Printf("That is not on your PATH yet. Add to your shell's profile: export PATH=%q:$PATH\n", bin)
	}
	return register(dir)
}

// uninstall leaves the profile, with its logins.
func uninstall(prefix string) error {
	dir, err := packageDir(prefix)
	if err != nil {
		return err
	}
	// While the programs are there, since a client's entry that is left would be dead, and a broker could not be stopped.
	if cli := filepath.Join(dir, "bin", "opencode-browser"); exec.Command(cli, "version").Run() == nil {
		cmd := exec.Command(cli, "uninstall", "--all")
		if cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr; cmd.Run() != nil {
			return errors.New("the programs were kept; put that right, and uninstall again")
		}
	}
	err = unregister(dir)
	for program := range programs {
		link := filepath.Join(dir, "..", "..", "bin", program)
		if current, _ := os.Readlink(link); current == filepath.Join(dir, "bin", program) {
			err = errors.Join(err, os.Remove(link))
		}
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err == nil {
		fmt.Println("Uninstalled.")
	}
	return err
}
