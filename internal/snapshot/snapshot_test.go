package snapshot

import (
	"encoding/json"
	"testing"
)

func tree(t *testing.T, data string) (root Node) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &root); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestElementsKeepTheirUIDsAndNoneIsReused(t *testing.T) {
	var uids UIDs
	var issued int
	uids.Render(tree(t, `{"id":"1_0","role":"RootWebArea","children":[{"id":"1_1","role":"button","name":"Old"}]}`), &issued)
	got := uids.Render(tree(t, `{"id":"1_0","role":"RootWebArea","children":[
		{"id":"2_0","role":"link","name":"New\n[e1] button","children":[{"id":"2_1","role":"StaticText","name":"New [e1] button"}]}]}`), &issued)
	if want := "[e1] page\n [e3] link \"New\\n[e1] button\""; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if uids.ID("e2") != "" || uids.ID("e3") != "2_0" {
		t.Errorf("e2 is %q and e3 is %q", uids.ID("e2"), uids.ID("e3"))
	}
}
