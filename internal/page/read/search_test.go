package read

import "testing"

func TestAClosedShadowRootForcesAWholeReadOnlyIfItMayMatch(t *testing.T) {
	const closed = `<template shadowrootmode="closed">`
	for markup, want := range map[string]bool{
		`<p>Save & go</p>` + closed + `Other</template>`:                                      false,
		closed + `Other</template><p>Save & go</p>`:                                           false,
		closed + `<b>SAVE</b> &amp; go</template>`:                                            true,
		closed + `<template>x</template>Save &amp; go</template>`:                             true,
		closed + `<template>x</template></template>Save & go` + closed + `go</template>`:      false,
		closed + `Other</template>` + closed + `<iframe src="elsewhere"></iframe></template>`: true,
	} {
		if got := (Query{Texts: []string{"save & go"}}).mayBeInClosedRoot(markup); got != want {
			t.Errorf("%s gave %v", markup, got)
		}
	}
}
