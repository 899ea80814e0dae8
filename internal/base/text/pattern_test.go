package text

import "testing"

func TestURLPattern(t *testing.T) {
	for pattern, want := range map[string]bool{
		"orders/7": true, "Orders": false, "**/orders/*": true, "/orders/*": true, "*/7?tab=a.b": true, "http://*/orders/**": true,
		"http://*/7*": false, "**/orders": false, "**/7?tab=a.c": false, "/*/8*": false,
	} {
		if URLPattern(pattern).MatchString("http://shop.test/orders/7?tab=a.b") != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}
