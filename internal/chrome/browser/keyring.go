package browser

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/godbus/dbus/v5"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

var keyringServices = []string{"org.freedesktop.secrets", "org.kde.kwalletd6", "org.kde.kwalletd5"}

// checkKeyring refuses a start that would cost logins: Chromium deletes the
// cookies that it cannot decrypt.
func checkKeyring(b config.Browser, env config.Env) error {
	if runtime.GOOS != "linux" || !needsKeyring(b.Profile) {
		return nil
	}
	err := fault.New(fault.ProfileUnsafe, "the cookies in %s are encrypted by a keyring that cannot be reached, and the browser would delete them", b.Profile)
	if slices.Contains(b.Args, "--password-store=basic") {
		return err.Advise("Take --password-store=basic out of %sARGS.", config.Prefix)
	}
	if !keyringAnswers(env[busVariable]) {
		return err.Advise("Start from your desktop session, pass its %s, or set %sPROFILE to another directory.", busVariable, config.Prefix)
	}
	return nil
}

func needsKeyring(profile string) bool {
	users, _ := os.ReadDir(profile)
	for _, user := range users {
		for _, name := range []string{"Cookies", "Network/Cookies"} {
			if database, _ := os.ReadFile(filepath.Join(profile, user.Name(), name)); hasKeyringCookie(database) {
				return true
			}
		}
	}
	return false
}

// keyringAnswers reports whether the bus has a keyring, or would start one.
func keyringAnswers(address string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), desktopTimeout)
	defer cancel()
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return false
	}
	defer func() { _ = bus.Close() }()
	for _, method := range []string{"ListNames", "ListActivatableNames"} {
		var names []string
		_ = bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus."+method, 0).Store(&names)
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(keyringServices, name) }) {
			return true
		}
	}
	return false
}
