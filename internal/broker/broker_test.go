package broker

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// serve runs a broker inside the test, where goleak can see it.
func serve(t *testing.T) (*Broker, *ipc.Client) {
	t.Helper()
	cfg := testenv.Config(t)
	b, err := Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		b.Serve(t.Context())
	}()
	client, err := ipc.Dial(t.Context(), cfg, ipc.Hello{Holds: true})
	t.Cleanup(func() {
		<-done
		if client != nil {
			client.Close()
		}
		if _, err := os.Stat(cfg.Paths.Runtime); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the runtime directory is left: %v", err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b, client
}

func TestABrokerThatBrowsedLeavesNoGoroutine(t *testing.T) {
	_, client := serve(t)
	for _, session := range []string{"kept", "released"} {
		response := client.Send(ipc.Request{Op: ipc.OpCall, Session: session, Steps: []ipc.Step{{Action: "navigate_page", Args: []byte(`{"url":"about:blank"}`)}}})(t.Context())
		if response.Error != nil || response.Text != "t1 about:blank" {
			t.Fatalf("got %q, %v", response.Text, response.Error)
		}
	}
	if err := client.Send(ipc.Request{Op: ipc.OpRelease, Session: "released"})(t.Context()).Error; err != nil {
		t.Error(err)
	}
}

func TestAPanicCostsOnlyItsRequest(t *testing.T) {
	b, connection := serve(t)
	response := (&client{broker: b}).respond(t.Context(), "id", ipc.Request{ID: 7}, func(context.Context) ipc.Response { panic("boom") })
	if response.ID != 7 || !fault.Has(response.Error, fault.Internal) {
		t.Errorf("got %+v", response)
	}
	if status := connection.Send(ipc.Request{Op: ipc.OpStatus})(t.Context()).Status; status == nil || !status.Running {
		t.Errorf("got %+v", status)
	}
}
