package page

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Node is a DOM node that a helper has returned.
type Node struct {
	ID  int
	Tag string
	// ClosedRoot is the ID of its shadow root, if no script can reach that.
	ClosedRoot int
}

// IsFrame reports whether it is an element that holds one.
func (n Node) IsFrame() bool { return n.Tag == "iframe" || n.Tag == "frame" }

// serialized is a node as DevTools writes it.
type serialized struct {
	Value struct {
		ID         int         `json:"backendNodeId"`
		Tag        string      `json:"localName"`
		Mode       string      `json:"mode"`
		ShadowRoot *serialized `json:"shadowRoot"`
	} `json:"value"`
}

// unpick decodes what pick in js/main.js returns: a result as JSON, and then the nodes that it has numbers for.
func unpick(data []byte, result any) error {
	var items []jsontext.Value
	var first struct {
		JSON string `json:"value"`
	}
	if err := json.Unmarshal(data, &items, lenient); err != nil {
		return err
	}
	if err := json.Unmarshal(items[0], &first, lenient); err != nil {
		return err
	}
	return json.Unmarshal([]byte(first.JSON), result, lenient, json.WithUnmarshalers(json.UnmarshalFunc(func(number []byte, n *Node) error {
		i, err := strconv.Atoi(string(number))
		if err != nil || i+1 >= len(items) {
			return fmt.Errorf("a helper gave %s for a node", number)
		}
		var node serialized
		err = json.Unmarshal(items[i+1], &node, lenient)
		n.ID, n.Tag = node.Value.ID, node.Value.Tag
		if root := node.Value.ShadowRoot; root != nil && root.Value.Mode == "closed" {
			n.ClosedRoot = root.Value.ID
		}
		return err
	})))
}
