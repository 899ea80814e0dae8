package source

import (
	"fmt"
	"testing"
)

const vueFile = `<script setup>
const tag = "<button>"
</script>
<template>
  <button class="big pay" :class="extra" @click="() => a > b">
    Pay {{ total }}
  </button>
  <button class="big">Back</button>
  <button>{{ one }}</button>
  <button>{{ other }}</button>
  <textarea /><cart-row />
</template>
<style scoped>
.big { color: red }
.card .big,
.other { margin: 0; width: 1px }
@media print { .big { width: 2px } }
</style>`

func TestATemplateGivesEveryLineThatFits(t *testing.T) {
	for want, m := range map[string]markup{
		"[5 9 10]": {Tag: "button", Attributes: map[string]string{"class": "pay big on"}, Text: "Pay 12"},
		"[8 9 10]": {Tag: "button", Attributes: map[string]string{"class": "big"}, Text: "Back"},
		"[9 10]":   {Tag: "button", Attributes: map[string]string{}, Text: "Back"},
		"[11]":     {Tag: "CartRow"},
		"[]":       {Tag: "a"},
	} {
		if got := fmt.Sprint(m.linesIn(vueFile)); got != want {
			t.Errorf("%v: got %s, want %s", m, got, want)
		}
	}
}

func TestARuleIsFoundByItsSelectorAndDeclaration(t *testing.T) {
	for rule, want := range map[[2]string]string{
		{".big[data-v-1a2b]", "color: red"}:                        "[14]",
		{".big[data-v-1a2b]", "color: green"}:                      "[]",
		{"._big_x7k2p_1", "width: 2px"}:                            "[17]",
		{".card.svelte-1ab .big:where(.svelte-1ab)", "width: 1px"}: "[15]",
		{".other", "margin:"}:                                      "[16]",
		{".big", "margin:"}:                                        "[]",
	} {
		if got := fmt.Sprint(linesOfRule(vueFile, rule[0], rule[1])); got != want {
			t.Errorf("%v: got %s, want %s", rule, got, want)
		}
	}
}

func TestALineIsFollowedThroughAChange(t *testing.T) {
	for now, want := range map[string]string{"": "[2]", "\ufeffa\r\n b\r\nb": "[2]", "new\na\n\tb": "[3]", "b\na\nb": "[1 3]", "a\nc": "[]"} {
		if got := fmt.Sprint(linesNow("a\nb\nb\n", now, 2)); got != want {
			t.Errorf("%q: got %s, want %s", now, got, want)
		}
	}
}

func TestAPathIsShownFromTheProject(t *testing.T) {
	f := Finder{Project: "/repo", Server: "/repo/web", Read: func(path string) (string, bool) { return "", path == "/repo/web/src/a.ts" }}
	for path, want := range map[string]string{
		"src/a.ts": "web/src/a.ts", "/src/a.ts?t=1": "web/src/a.ts", "@fs/repo/lib/b.ts": "lib/b.ts", "[project]/src/a.ts": "web/src/a.ts",
		"(app-pages-browser)/src/a.ts": "web/src/a.ts", "/elsewhere/c.ts": "/elsewhere/c.ts", "src/gone.ts": "src/gone.ts",
	} {
		if got, _ := f.open(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
