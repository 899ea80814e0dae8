package cdp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// These tests are about the wire itself, so a script plays the browser. The tests
// in e2e do the rest with a real one.

// end is one side of an unbuffered connection.
type end struct {
	in, out chan []byte
	ctx     context.Context
	cancel  context.CancelFunc
}

func connection() (near, far end) {
	ctx, cancel := context.WithCancel(context.Background())
	a, b := make(chan []byte), make(chan []byte)
	return end{a, b, ctx, cancel}, end{b, a, ctx, cancel}
}

func (e end) Read() ([]byte, error) {
	select {
	case message := <-e.in:
		return message, nil
	case <-e.ctx.Done():
		return nil, io.EOF
	}
}

func (e end) Next() (io.Reader, error) {
	message, err := e.Read()
	return bytes.NewReader(message), err
}

func (e end) Write(message []byte) error {
	select {
	case e.out <- message:
		return nil
	case <-e.ctx.Done():
		return io.ErrClosedPipe
	}
}

func (e end) Close() error {
	e.cancel()
	return nil
}

func (e end) say(format string, args ...any) { _ = e.Write(fmt.Appendf(nil, format, args...)) }

// stage is a scripted browser with the tab MINE of session a and THEIRS of b.
type stage struct {
	*Browser
	far     end
	running sync.WaitGroup
	// received is every command that reached the browser. Read it after synctest.Wait.
	received []message
}

func newStage(t *testing.T) *stage {
	owners := ownership.NewTable()
	_, _ = owners.Claim("a", "MINE", "", 0)
	_, _ = owners.Claim("b", "THEIRS", "", 0)
	near, far := connection()
	s := &stage{far: far}
	s.running.Go(s.play)
	var err error
	if s.Browser, err = Connect(t.Context(), near, owners, Options{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		s.running.Wait()
	})
	return s
}

func (s *stage) play() {
	for data, err := s.far.Read(); err == nil; data, err = s.far.Read() {
		var cmd command
		_, _ = decode(data, &cmd.message), decode(cmd.Params, &cmd.scope)
		s.received = append(s.received, cmd.message)
		session := fmt.Sprint("S", len(s.received))
		switch cmd.Method {
		case "Target.attachToBrowserTarget", "Target.attachToTarget":
			s.far.say(`{"method":"Target.attachedToTarget","sessionId":%q,"params":{"sessionId":%q,"targetInfo":{"targetId":%q}}}`, cmd.Session, session, cmd.scope.Target)
		case "Target.setDiscoverTargets":
			for _, id := range []string{"MINE", "THEIRS"} {
				s.far.say(`{"method":"Target.targetCreated","sessionId":%q,"params":{"targetInfo":{"targetId":%q,"type":"page"}}}`, cmd.Session, id)
			}
		}
		s.far.say(`{"id":%d,"result":{"sessionId":%q,"echo":%s}}`, cmd.ID, session, cmp.Or(string(cmd.Params), "null"))
	}
}

// attach connects a client to a session's view and attaches it to the tab.
func (s *stage) attach(t *testing.T, session ownership.Session, tab ownership.Target) (client end, page string) {
	view := s.Owner(session).NewView()
	if err := view.Show(tab); err != nil {
		t.Fatal(err)
	}
	near, client := connection()
	s.running.Go(func() { view.serve(t.Context(), near) })
	client.say(`{"id":1,"method":"Target.attachToTarget","params":{"targetId":%q}}`, tab)
	_, _ = client.Read() // the event
	data, _ := client.Read()
	var reply struct {
		Result struct {
			Session string `json:"sessionId"`
		} `json:"result"`
	}
	if err := decode(data, &reply); err != nil || reply.Result.Session == "" {
		t.Fatalf("attaching gave %s, %v", data, err)
	}
	return client, reply.Result.Session
}

func TestAStalledClientIsDroppedAndStallsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		stalled, stalledPage := s.attach(t, "a", "MINE")
		healthy, healthyPage := s.attach(t, "b", "THEIRS")
		s.conn.locked(func() {
			for c := range s.tracker.clients {
				c.out.limit = 4 << 10
			}
		})
		for range 10 {
			s.far.say(`{"method":"Log.entryAdded","sessionId":%q,"params":{"text":%q}}`, stalledPage, strings.Repeat("x", 1<<10))
		}
		s.far.say(`{"method":"Page.loadEventFired","sessionId":%q,"params":{}}`, healthyPage)
		if event, err := healthy.Read(); !strings.Contains(string(event), "loadEventFired") {
			t.Errorf("the other client got %s, %v", event, err)
		}
		synctest.Wait()
		if stalled.ctx.Err() == nil {
			t.Error("the stalled client is still connected")
		}
	})
}

func TestAClientThatLeavesTakesItsSessionsWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		synctest.Wait()
		before := len(s.conn.routes)
		client, _ := s.attach(t, "a", "MINE")
		_ = client.Close()
		synctest.Wait()
		if last := s.received[len(s.received)-1]; last.Method != "Target.detachFromTarget" || len(s.conn.routes) != before {
			t.Errorf("the last command is %s, and %d sessions are left of %d", last.Method, len(s.conn.routes), before)
		}
	})
}
