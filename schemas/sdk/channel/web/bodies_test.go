package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

func TestOneCallersBodiesAreBoundedInAll(t *testing.T) {
	for name, length := range map[string]int64{"stated": 600, "chunked": -1} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var bodies Bodies
				if err := (&messages.Share{Room: &bodies.Room}).Grow(&run.Identity{Name: "ann"}, messages.MostHeld-1000); err != nil {
					t.Fatal(err)
				}
				send := func(ctx context.Context, caller string) messages.Code {
					r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(strings.Repeat("x", 600)))
					r.ContentLength = length
					if body, err := bodies.Read(r, &run.Identity{Name: caller}); err != nil {
						return messages.AsRefusal(err).Code
					} else if len(body) != 600 {
						t.Errorf("read %d bytes", len(body))
					}
					return ""
				}
				open, answer := context.WithCancel(t.Context())
				if first, second, other := send(open, "ann"), send(open, "ann"), send(open, "bob"); first != "" || second != messages.NoRoom || other != "" {
					t.Errorf("the first got %q, the second %q, and another caller's %q", first, second, other)
				}
				answer()
				synctest.Wait()
				if again := send(t.Context(), "ann"); again != "" {
					t.Errorf("answered requests still count: %v", again)
				}
			})
		})
	}
}
