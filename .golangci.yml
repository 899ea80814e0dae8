version: "2"

run:
  build-tags: [slow]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # An action's summary and parameters are its documentation.
      - linters: [revive]
        path: internal/action/
        text: exported (var|type) \w+ should have comment
      # Clients still name their project through roots, and nothing replaces them.
      - linters: [staticcheck]
        text: the roots feature is deprecated

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/opencode-browser-mcp/opencode-browser-mcp

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
