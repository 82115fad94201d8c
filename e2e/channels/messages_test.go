//go:build linux

package channels

import (
	"os"
	"strings"
	"testing"
)

func TestWebSocketAndSocket(t *testing.T) {
	t.Parallel()
	shared := serve(t, "")
	cases := map[string]func(t *testing.T, p *peer){
		"runs overlap, and one is cancelled by its ref": func(t *testing.T, p *peer) {
			nap := newNap(t, shared.Server.Command)
			p.say(`{"ref":"slow","call":"nap","input":%s}`, nap.input())
			gone := nap.await()
			p.say(`{"ref":"slow","call":"words"}`)
			wantAll(t, p.next(`"error"`), `"conflict"`)
			p.say(`{"ref":%s,"call":"counts"}`, bigID)
			envelope, events := p.until(`"outcome"`)
			wantAll(t, envelope, `{"ref":`+bigID+`,`, `"result":[{"n":1},{"n":2},{"n":3}]`)
			wantAll(t, events, `"event":"accepted","id":"`, `"event":"stderr","text":"step 1 é`, `{"ref":`+bigID+`,"event":"item","item":{"n":2}}`)
			p.say(`{"ref":"slow","cancel":true}`)
			wantAll(t, p.next(`"outcome"`), `{"ref":"slow",`, `"outcome":"cancelled"`, `"elapsed_ms"`)
			gone()
		},
		"hanging up stops the program": func(t *testing.T, p *peer) {
			nap := newNap(t, shared.Server.Command)
			p.say(`{"ref":1,"call":"nap","input":%s}`, nap.input())
			gone := nap.await()
			p.next("napping")
			p.hangUp()
			gone()
		},
		"a bad message is answered, and the connection goes on": func(t *testing.T, p *peer) {
			for message, says := range map[string]string{
				`hello`:                   `{"ref":null,"error":{"code":"bad_request"`,
				`{"ref":1,"call":"ecko"}`: `{"ref":1,"error":{"code":"not_found"`,
				`{"ref":2,"line":"ls"}`:   `{"ref":2,"error":{"code":"not_found"`,
				`{"ref":3,"call":"tree","input":` + strings.Repeat("[", 1e6) + `}`:      `{"ref":3,"error":{"code":"bad_request"`,
				`{"ref":4,"call":"echo","input":"` + strings.Repeat("x", 17<<20) + `"}`: `{"ref":4,"error":{"code":"too_large"`,
			} {
				p.say("%s", message)
				wantAll(t, p.next(""), says)
			}
			p.say(`{"ref":1,"list":true}`)
			wantAll(t, p.next(""), `"name":"echo"`, `"minimum":0`)
		},
		"a large input comes back whole, with no events if asked": func(t *testing.T, p *peer) {
			input := `{"id":1,"note":"` + strings.Repeat("é", 1<<20) + `"}`
			p.say(`{"ref":1,"call":"echo","events":false,"input":%s}`, input)
			if !strings.Contains(p.next(""), `"result":`+input) {
				t.Error("the first reply does not hold it")
			}
		},
		"a terminal takes lines, keys and a new size": func(t *testing.T, p *peer) {
			p.say(`{"ref":1,"call":"shell","window":{"rows":24,"columns":80}}`)
			p.next(`"answer"`)
			p.say(`{"ref":1,"line":"stty size"}`)
			wantAll(t, p.next(`"answer"`), "24 80")
			p.say(`{"ref":1,"resize":{"rows":30,"columns":100}}`)
			p.say(`{"ref":1,"keys":"until [ \"$(stty size)\" = '30 100' ]; do sleep 0.1; done; echo $((6*7))\n"}`)
			p.next("42")
			p.say(`{"ref":1,"end":true}`)
			wantAll(t, p.next(`"outcome"`), `"outcome":"ok"`)
		},
	}
	for name, test := range cases {
		t.Run("websocket: "+name, func(t *testing.T) { test(t, shared.on(t).webSocket()) })
		t.Run("socket: "+name, func(t *testing.T) { test(t, shared.on(t).socket()) })
	}

	t.Run("a socket answers a client that has only stopped sending", func(t *testing.T) {
		p := shared.on(t).socket()
		p.say(`{"ref":1,"call":"nap","input":{"seconds":0.4}}`)
		check(t, p.endSend())
		wantAll(t, p.next(`"outcome"`), `"result":"woke\n"`)
		if rest, err := p.read(); err == nil {
			t.Errorf("then came %s", rest)
		}
	})
	t.Run("a socket is its owner's alone", func(t *testing.T) {
		if info, err := os.Stat(shared.Printed["socket"]); err != nil || info.Mode().Perm() != 0o600 {
			t.Error(info, err)
		}
	})
}
