package broker

import (
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

func TestATabIsPickedOnlyWhenOneFits(t *testing.T) {
	tabs := make([]cdp.Tab, 3)
	tabs[0].Target, tabs[0].URL, tabs[0].Title = "AB12", "https://shop.example/", "Shop"
	tabs[1].Target, tabs[1].URL, tabs[1].Title = "CD34", "https://shop.example/cart?ab12", "Shop: Cart"
	tabs[2].Target, tabs[2].URL = "EF56", "about:blank"
	for given, want := range map[string]string{
		"ab12": "AB12", "Shop": "AB12", "https://shop.example/": "AB12", "CART": "CD34",
		"shop.": "AMBIGUOUS_TARGET", "EF": "PAGE_NOT_FOUND", "": "PAGE_NOT_FOUND", " ": "PAGE_NOT_FOUND",
	} {
		tab, err := pick(tabs, given, "them", "")
		got := string(tab.Target)
		if err != nil {
			got = string(fault.From(err).Code)
		}
		if got != want {
			t.Errorf("%q picks %s, want %s", given, got, want)
		}
	}
}
