package secret

import (
	"strings"
	"testing"
)

func TestAStoredItemShowsNoToken(t *testing.T) {
	for name, value := range map[string]string{
		"authToken": `{"value":"Qzx7w9","exp":1}`,
		"app":       `{"state":{"key":"sk-proj-Qzx7w9Ab12Cd34Ef56Gh78"}}`,
		"k":         "12|Qzx7w9Ab12Cd34Ef56Gh78Ij90",
		"user":      "Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.Qzx7w9",
		"b":         "Ab12/Cd34/Qzx7w9/Ef56+Gh78/Ij90==",
	} {
		if got := NewMasker().Item(name, value); strings.Contains(got, "Qzx7") {
			t.Errorf("%s: got %s", name, got)
		}
	}
	const plain = `{"theme":"dark","cart":"123e4567-e89b-12d3-a456-426614174000","seen":"2026-01-10T08:00:00.000Z","at":"/orders/12/items/34/details"}`
	if got := NewMasker().Item("state", plain); got != plain {
		t.Errorf("got %s", got)
	}
}
