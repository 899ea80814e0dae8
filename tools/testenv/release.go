package testenv

import (
	"fmt"
	"os/exec"
)

// LastRelease is the commit of the last release.
const LastRelease = "77f9267"

// BuildLastRelease takes the last release from a checkout's history, and builds its adapter
// and its broker in dir/bin. They use the checkout's worker.
func BuildLastRelease(checkout, dir string) error {
	const script = `git -C "$1" archive -o "$2/source.tar" "$3"
		cd "$2"; tar -xf source.tar; ln -s "$1/node_modules" node_modules
		export CGO_ENABLED=0
		go build -trimpath -o bin/opencode-browser-mcp ./cmd/adapter
		go build -trimpath -o bin/opencode-browser ./cmd/broker
		go build -trimpath -o bin/opencode-gateway ./cmd/gateway`
	if out, err := exec.Command("sh", "-ec", script, "sh", checkout, dir, LastRelease).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s, which needs the checkout's whole history: %w: %s", LastRelease, err, out)
	}
	return nil
}
