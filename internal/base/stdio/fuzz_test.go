package stdio

import (
	"bufio"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func FuzzFrame(f *testing.F) {
	f.Add(`{"params": {"id": "]}\"[{", "a": [[1]]}, "id": "x\\"}`)
	f.Fuzz(func(t *testing.T, line string) {
		line, _, _ = strings.Cut(line, "\n")
		got, _ := readFrame(bufio.NewReaderSize(strings.NewReader(line), 16))
		var whole, outline map[string]any
		if json.Unmarshal([]byte(line), &whole) != nil || len(line) >= maxOutline {
			return
		}
		id, simple := whole["id"].(string)
		if err := json.Unmarshal(got.outline, &outline); err != nil || simple && !reflect.DeepEqual(outline["id"], id) || got.excess == "" && string(got.data) != line {
			t.Errorf("the outline is %s", got.outline)
		}
	})
}
