package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
)

func TestEveryFileHasTheSameVersion(t *testing.T) {
	const member = `"version": "(.*)"`
	for file, pattern := range map[string]string{
		"package.json": member, "server.json": member, ".claude-plugin/plugin.json": member,
		"package-lock.json": `"name": "` + name + `",\s*` + member, "CHANGELOG.md": `\A# Changelog\s+## (.*)`,
	} {
		content, err := os.ReadFile("../../" + file)
		matches := regexp.MustCompile(pattern).FindAllSubmatch(content, -1)
		if matches == nil {
			t.Errorf("%s has no version: %v", file, err)
		}
		for _, match := range matches {
			if string(match[1]) != version.Number {
				t.Errorf("%s has %s, and the programs %s", file, match[1], version.Number)
			}
		}
	}
}
