// Command pack does the work of `make dist`, `make install` and `make uninstall`.
// It runs in the root of the checkout, after the worker has been installed there.
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == "dist":
		err = dist(args[1], args[2:])
	case len(args) == 2 && args[0] == "install":
		err = install(args[1])
	case len(args) == 2 && args[0] == "uninstall":
		err = uninstall(args[1])
	default:
		err = errors.New("usage: pack dist DIR OS-ARCH... | install PREFIX | uninstall PREFIX")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}
