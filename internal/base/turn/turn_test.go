package turn

import "testing"

func ready(t *Turn) bool {
	select {
	case <-t.Ready():
		return true
	default:
		return false
	}
}

func TestTurnsComeInOrderAndSkipThoseWhoLeft(t *testing.T) {
	var q Queue
	first, second, third := q.Join(), q.Join(), q.Join()
	second.Leave()
	second.Leave()
	if !ready(first) || ready(third) || q.Len() != 2 {
		t.Fatal("leaving from the middle changed whose turn it is")
	}
	first.Leave()
	if !ready(third) || ready(q.Join()) {
		t.Error("the turn did not pass to the next in line alone")
	}
}
