GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)
JUPYTER_VERSION := 4.6.4
JUPYTER := e2e/apps/.jupyter/$(JUPYTER_VERSION)
MCP_REGISTRY := github.com/modelcontextprotocol/registry@v1.7.9
NPM_CI := npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
GO_BUILD := CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w -buildid='

.PHONY: build install uninstall dist demo test test-tools test-slow soak fuzz bench bench-gateway lint generate clean

build: node_modules/.worker
	$(GO_BUILD) -o bin/opencode-browser-mcp ./cmd/adapter
	$(GO_BUILD) -o bin/opencode-browser ./cmd/broker
	$(GO_BUILD) -o bin/opencode-gateway ./cmd/gateway

PREFIX ?= $(HOME)/.local
install uninstall: node_modules/.worker
	@go run ./tools/pack $@ '$(PREFIX)'

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
dist: node_modules/.worker
	@go run ./tools/pack dist dist $(PLATFORMS)

demo: build
	@scripts/need chromium:chromium
	go run ./tools/demo

# The race detector needs a C compiler. e2e runs in its own directory, where Go shows its
# progress, and each of its tests has a deadline of its own. Many wait for a timeout, so one more runs than there are cores.
test: node_modules/.worker test-tools
	node --test plugin/*.test.js
	go test -race -count=1 $$(go list ./... | grep -v /e2e$$)
	cd e2e && go test -race -count=1 -timeout 0 -skip '^TestSlow' -parallel $$(($$(getconf _NPROCESSORS_ONLN) + 1))

test-tools: e2e/node_modules/.installed
	@scripts/need chromium:chromium gcc:build-essential git:git rg:ripgrep unshare:util-linux script:bsdutils \
		Xvfb:xvfb openbox:openbox xdotool:xdotool xclip:xclip xterm:xterm weston:weston \
		dbus-daemon:dbus-daemon dbus-send:dbus-bin gnome-keyring-daemon:gnome-keyring

# Tests that are slow by nature: packaging, older releases, other clients, floods and a short soak.
test-slow: node_modules/.worker e2e/node_modules/.installed e2e/clients/node_modules/.installed e2e/apps/node_modules/.installed $(JUPYTER)
	@scripts/need chromium:chromium git:git rg:ripgrep /sbin/mount.exfat-fuse:exfat-fuse /sbin/mkfs.exfat:exfatprogs
	go mod download $(MCP_REGISTRY)
	go test -count=1 -tags slow ./tools/pack -run TestSlow -registry "$$(go env GOMODCACHE)/$(MCP_REGISTRY)"
	go test -count=1 -tags slow ./internal/gateway/record -run 'TestSlow|TestNothing' -seeds 200
	cd e2e && go test -count=1 -timeout 0 -tags slow -run 'TestSlow|TestGateway_' -opencode 1.19 -detect-races=false

# The race detector is off because it hides the broker's real use of memory.
SOAK ?= 10m
SEED ?= 1
soak: node_modules/.worker
	@scripts/need chromium:chromium
	go test -count=1 -timeout 0 -v -tags slow -run TestSlowSoak ./e2e -detect-races=false -deadline 0 -soak $(SOAK) -seed $(SEED)

# Each fuzz test in turn. One that fails leaves its input under testdata.
FUZZ ?= 1m
fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		echo $$name; go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ) || exit 1; \
	done

bench: build tools/bench/node_modules/.installed e2e/node_modules/.installed
	@scripts/need chromium:chromium git:git Xvfb:xvfb
	go run ./tools/bench $(BENCH)

bench-gateway: node_modules/.worker e2e/node_modules/.installed
	@scripts/need chromium:chromium git:git rg:ripgrep
	go test -run '^$$' -bench . -benchtime 15s ./internal/gateway/record
	go test -run '^$$' -bench . -benchtime 30s ./e2e -detect-races=false

lint: $(GOLANGCI) node_modules/.linters
	$(GOLANGCI) run
	GOOS=darwin GOARCH=arm64 go vet ./cmd/... ./internal/... ./tools/pack ./tools/demo
	GOOS=linux GOARCH=arm64 go vet ./cmd/...
	go mod tidy -diff
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

# Rewrites the files that derive from the tables of actions and settings, and the bundle of the page's helpers.
generate:
	go test ./internal/action ./internal/policy/config ./internal/page -run TestDerivedFiles -update

clean:
	rm -rf bin dist demo-output .tools node_modules e2e/node_modules e2e/clients/node_modules e2e/apps/node_modules e2e/apps/*/node_modules e2e/apps/next/.next $(dir $(JUPYTER)) tools/bench/node_modules

node_modules/.worker: package-lock.json
	$(NPM_CI) --omit=dev
	@touch $@

node_modules/.linters: package-lock.json
	$(NPM_CI) --include=dev
	@touch $@ node_modules/.worker

%/node_modules/.installed: %/package-lock.json
	cd $* && $(NPM_CI)
	@touch $@

$(GOLANGCI):
	GOBIN='$(CURDIR)/.tools' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv .tools/golangci-lint $@

# Debian 12 has no JupyterLab.
$(JUPYTER):
	@command -v micromamba >/dev/null || { echo 'Install micromamba (https://mamba.readthedocs.io), then run make again.' >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix '$(CURDIR)/$(@D)' --override-channels --channel conda-forge jupyterlab=$(JUPYTER_VERSION)
	@touch $@
