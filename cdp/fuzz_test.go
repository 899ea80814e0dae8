package cdp

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/chromedp/cdproto/cdp/jsonv2"
)

type sink struct{ bytes.Buffer }

func (*sink) Close() error { return nil }

func FuzzPipeFraming(f *testing.F) {
	f.Add([]byte("tail of another's}\x00{\"id\":1}\x00\x00half"))
	f.Add(append(bytes.Repeat([]byte("x"), 70<<10), 0))
	f.Fuzz(func(t *testing.T, stream []byte) {
		written := new(sink)
		p := Pipe(io.NopCloser(iotest.HalfReader(bytes.NewReader(stream))), written)
		for message, err := readWhole(p); err == nil; message, err = readWhole(p) {
			if err := p.Write(message); err != nil {
				t.Fatal(err)
			}
		}
		whole := stream[:bytes.LastIndexByte(stream, 0)+1]
		if got := bytes.TrimPrefix(written.Bytes(), []byte{0}); !bytes.Equal(got, whole) {
			t.Errorf("read %q and wrote %q", whole, got)
		}
	})
}

// Whatever a client sends, the browser is never asked about another's tab or
// anything browser-wide, and the client never hears of that tab.
func FuzzViewFilter(f *testing.F) {
	for _, seed := range []string{
		`{"id":2,"method":"Target.closeTarget","params":{"targetId":"THEIRS"}}`,
		`{"id":2,"method":"Target.closeTarget","params":{"targetId":"MINE","targetId":"THEIRS"}}`,
		`{"id":2,"method":"Target.attachToTarget","sessionId":"$own","params":{"target\u0049d":"THEIRS"}}`,
		`{"id":2,"method":"Target.getTargets","sessionId":"$own"}`,
		`{"id":2,"method":"Target.setDiscoverTargets","params":{"discover":true}}`,
		`{"id":2,"method":"Runtime.evaluate","sessionId":"$other","params":{"expression":"1"}}`,
		`{"id":2,"method":"Tracing.start","sessionId":"$own","params":null}`,
		`{"id":2,"method":"Browser.close","sessionId":"$own"}`,
		`{"id":2,"method":"Page.reload","method":"Browser.close"}`,
		`[`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		synctest.Test(t, func(t *testing.T) {
			s := newStage(t)
			_, other := s.attach(t, "b", "THEIRS")
			client, own := s.attach(t, "a", "MINE")
			s.running.Go(func() {
				for heard, err := client.Read(); err == nil; heard, err = client.Read() {
					if bytes.Contains(heard, []byte("THEIRS")) && !bytes.Contains(data, []byte("THEIRS")) {
						t.Errorf("the client heard %s", heard)
					}
				}
			})
			synctest.Wait()
			before := len(s.received)
			_ = client.Write(bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("$own"), []byte(own)), []byte("$other"), []byte(other)))
			synctest.Wait()
			for _, m := range s.received[before:] {
				var cmd command
				_ = decode(m.Params, &cmd.scope)
				wide := []string{"Browser.close", "Target.createTarget", "Target.getTargets", "Target.attachToBrowserTarget", "Storage.getCookies"}
				if cmd.scope.Target == "THEIRS" || m.Session == "" || string(m.Session) == other || slices.Contains(wide, m.Method) {
					t.Errorf("the browser got %s", m.encode())
				}
			}
		})
	})
}

func FuzzTraceFilter(f *testing.F) {
	f.Add(`[{"name":"TracingStartedInBrowser","pid":1,"args":{"data":{"frames":[{"frame":"F","processId":2}]}}},{"pid":2,"name":"x"},{"pid":3,"name":"y"}]`)
	f.Fuzz(func(t *testing.T, batch string) {
		for _, event := range ownEvents([]jsonv2.Value{jsonv2.Value(batch)}) {
			if !strings.Contains(batch, string(event)) {
				t.Errorf("%s is not in the trace", event)
			}
		}
	})
}
