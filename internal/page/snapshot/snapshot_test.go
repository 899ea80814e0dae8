package snapshot

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// parse reads a tree of a line for each node: its indent, its role, and its name. A node's
// DOM ID is its line's number.
func parse(lines string) *Node {
	path := []*Node{New(Ref{1, 1000}, Page, "")}
	for i, line := range strings.Split(lines, "\n") {
		depth := len(line) - len(strings.TrimLeft(line, " ")) + 1
		role, name, _ := strings.Cut(strings.TrimLeft(line, " "), " ")
		n := New(Ref{1, i + 1}, role, name)
		if role == Gap {
			n.Ref = Ref{}
		}
		path[depth-1].Children = append(path[depth-1].Children, n)
		path = append(path[:depth], n)
	}
	return path[0]
}

var byLine = Style{UID: func(n *Node) string { return fmt.Sprint(n.Ref.Node) }}

func expect(t *testing.T, tree *Node, want string) {
	t.Helper()
	if _, got, _ := strings.Cut(byLine.Tree(tree), "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

const shop = `generic
 paragraph
  text Two 
  strong
   text items
 text Name
 textbox Name
table
 row
  columnheader Item
  columnheader Do
 row
  cell Tea
  cell
   button Add
 row
  cell Jam
  cell
   button Add all`

func TestAnOutlineKeepsWhatAReaderNeeds(t *testing.T) {
	expect(t, Outline(parse(shop)), ` [3] "Two items"
 [7] textbox "Name"
 [8] table
  [9] row "Item | Do"
  [12] row "Tea |"
   [15] button "Add"
  [16] row "Jam |"
   [19] button "Add all"`)
}

func TestFindBringsTheRowAndItsColumns(t *testing.T) {
	expect(t, Find(Outline(parse(shop)), "JAM"), " [8] table\n  [9] row \"Item | Do\"\n  [16] row \"Jam |\"\n   [19] button \"Add all\"")
}

func TestNothingReachesAcrossAGap(t *testing.T) {
	tree := parse("text Order 1\n…\ntext 2\nheading Kettle\nbutton Buy\n…\nbutton Delete")
	expect(t, Find(Outline(tree), "kettle"), " [4] heading \"Kettle\"\n [5] button \"Buy\"")
	if Words(tree).Says([]string{"Order 12"}) {
		t.Error("two texts were joined")
	}
}

func TestTargets(t *testing.T) {
	for target, want := range map[Target]string{
		{Role: "button", Name: "Add"}: "15", {Role: "BUTTON", Name: "add"}: "15 19", {Role: "", Name: "Name"}: "7",
		{Role: "input", Name: ""}: "7", {Role: "", Name: "Two items"}: "3", {Role: "link", Name: "Add"}: "",
	} {
		var got []string
		for _, n := range target.Match(parse(shop), false).Nodes {
			got = append(got, byLine.UID(n))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%v matches %v, want %s", target, got, want)
		}
	}
}

func TestDiff(t *testing.T) {
	var got []string
	for _, c := range Diff(parse("button Go\ntext Same\nlink Old"), parse("button Stop\n…\n…\ntext Same\nalert New")) {
		got = append(got, byLine.Change(c))
	}
	if want := `~ [1] button "Stop"; + [5] alert "New"; - link "Old"`; strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestAnOutlineHasEveryControlAndNoPageAddsALine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, buttons := []*Node{New(Ref{1, 1}, Page, "")}, 0
		for i := range rapid.IntRange(1, 30).Draw(t, "nodes") {
			role := rapid.SampledFrom([]string{"", "generic", "strong", "listitem", "row", "cell", Text, "button"}).Draw(t, "role")
			n := New(Ref{1, i + 2}, role, rapid.StringOf(rapid.RuneFrom([]rune("a \n\""))).Draw(t, "name"))
			parent := rapid.SampledFrom(nodes).Draw(t, "parent")
			if parent.Children = append(parent.Children, n); role == "button" {
				buttons++
			} else if role != Text {
				nodes = append(nodes, n)
			}
		}
		before := byLine.Tree(nodes[0])
		outline, lines := Outline(nodes[0]), 0
		for range outline.All() {
			lines++
		}
		got := byLine.Tree(outline)
		if strings.Count(got, "\n")+1 != lines || strings.Count(got, "] button") != buttons || byLine.Tree(nodes[0]) != before {
			t.Errorf("of:\n%s\ngot:\n%s", before, got)
		}
	})
}

func TestWhatIsUnseenIsLeftOutAndMatchesLast(t *testing.T) {
	tree := parse("generic\n button Save\n button Undo\ndialog Sure\n button Save")
	tree.Children[0].Unseen = true
	expect(t, Outline(tree), " [4] dialog \"Sure\"\n  [5] button \"Save\"")
	if m := (Target{Role: "button", Name: "Save"}).Match(tree, false); len(m.Nodes) != 1 || m.Nodes[0].Ref.Node != 5 || m.Unseen {
		t.Errorf("Save matches %+v", m)
	}
	if m := (Target{Role: "button", Name: "Undo"}).Match(tree, false); len(m.Nodes) != 1 || !m.Unseen {
		t.Errorf("Undo matches %+v", m)
	}
}

func TestATargetIsLookedForWithinARowThatItsTextNames(t *testing.T) {
	tree := parse(shop)
	rows := Target{Name: "Jam"}.MatchContainer(tree, false).Nodes
	if len(rows) != 1 || rows[0].Ref.Node != 16 {
		t.Fatalf("got %v", rows)
	}
	rows[0].Within = true
	if got := (Target{Role: "button", Name: "Add"}).Match(tree, true).Nodes; len(got) != 1 || got[0].Ref.Node != 19 {
		t.Errorf("got %v", got)
	}
}

func TestControlsOfOneNameKeepTheirText(t *testing.T) {
	tree := parse("paragraph\n text Kettle\nparagraph\n text £5\nbutton Buy\ntext Jam\nbutton Buy\ntext Or else\nbutton Leave")
	expect(t, Interactive(Outline(tree)), " [2] \"Kettle\"\n [5] button \"Buy\"\n [6] \"Jam\"\n [7] button \"Buy\"\n [9] button \"Leave\"")
}

func TestTwoCellsAreNotOneWord(t *testing.T) {
	words := Words(parse("row\n cell\n  text Order 1\n cell\n  text 2\ntext See \nlink\n text this\ntext ."))
	if words.Says([]string{"Order 12"}) || !words.Says([]string{"See this."}) {
		t.Errorf("got %q", words.Name)
	}
}

func TestALinkThatRepeatsAnotherIsListedOnce(t *testing.T) {
	tree := parse("link Docs\nlink Docs\nlink Docs\nlink Edit\nlink Edit")
	for i, address := range []string{"http://a/docs", "http://a/docs", "http://b/docs", "http://a/#", "http://a/#"} {
		tree.Children[i].Edit().URL = address
	}
	expect(t, Interactive(tree), " [1] link \"Docs\"\n [3] link \"Docs\"\n [4] link \"Edit\"\n [5] link \"Edit\"")
}

func TestALabelsMarksNeedNotBeGiven(t *testing.T) {
	tree := parse("text Password\ntextbox Password *\ntextbox Confirm Password *\ntextbox Name:\ntextbox Name")
	for name, want := range map[string]int{"Password": 2, "Name": 5} {
		if got := (Target{Name: name}).Match(tree, false).Nodes; len(got) != 1 || got[0].Ref.Node != want {
			t.Errorf("%s matches %v", name, got)
		}
	}
}

func TestALabelsStarIsNoLineOfItsOwn(t *testing.T) {
	expect(t, Outline(parse("LabelText\n text Name\n generic\n  text *\ntextbox Name *\ntextbox Age\ntext *")), " [5] textbox \"Name *\"\n [6] textbox \"Age\"\n [7] \"*\"")
}

func TestAnExactTargetTakesNoPartOfAName(t *testing.T) {
	tree := New(Ref{}, Page, "")
	tree.Children = []*Node{New(Ref{Node: 1}, "button", "Delete all accounts")}
	for target, want := range map[Target]int{
		{Name: "Delete"}: 1, {Name: "Delete", Exact: true}: 0, {Name: "delete all accounts", Exact: true}: 0,
		{Name: "Delete all accounts", Exact: true}: 1, {Role: "button", Exact: true}: 1,
	} {
		if got := target.Match(tree, false).Nodes; len(got) != want {
			t.Errorf("%+v found %d", target, len(got))
		}
	}
}

func TestATextIsNoPartOfANumber(t *testing.T) {
	for shown, holds := range map[string]bool{
		"Total: $22": true, "Total: $22.": true, "Total: $22, paid": true, "Total: $220 or Total: $22": true,
		"Total: $220": false, "Total: $22.50": false, "Total: $22,000": false,
		"Total: $22\u202f000": false, "Total: $22’000": false, "Total: $22 300 items": true,
	} {
		if got := New(Ref{}, Text, shown).Says([]string{"Total: $22"}); got != holds {
			t.Errorf("%s: got %v", shown, got)
		}
	}
	if New(Ref{}, Text, "1.22 items").Says([]string{"22 items"}) || New(Ref{}, Text, "is -22").Says([]string{"22"}) || Shows(New(Ref{}, Page, "Saved"), []string{"Saved"}) {
		t.Error("the end of a number, or a title, counted")
	}
}
