package models

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const plainDeclarations = `
#Verdict: {route: "pay" | "review", sure: int & <=100}
grants: [string]: models: ["main"]
grants: {chat: {}, judge: {}, numbers: {}, twice: {}, careful: {}, thrifty: limits: tokens: 215}
expose: ["twice", "chat"]
`

const plainNodes = `
node chat() -> text { return model.main.ask<text>("Be brief.", "Hello?"); }
node judge() -> Verdict { return model.main.ask<Verdict>("Judge.", "A claim"); }
node numbers() -> list<int> { return model.main.ask<list<int>>("Count.", "To three"); }
node twice() -> text { return model.main.ask<text>("a", "b") + model.main.ask<text>("a", "c"); }
node thrifty() -> text {
    while true { log(model.main.ask<text>("a", "b")); }
}
node careful() -> text {
    match try model.main.ask<text>("a", "b") {
        ok(said) => { return said; }
        else(problem) => { return problem.outcome; }
    }
}
`

var uncounted = stream(chunk(object{"content": "12345678"}, "stop"), "[DONE]")

func TestAnswersHaveTheirType(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, plainDeclarations, plainNodes)
	for _, each := range []struct {
		node, said string
		outcome    run.Outcome
		shown      string
	}{
		{"chat", `Say "hi"`, run.OK, `"Say \"hi\""`},
		{"judge", `{"route": "pay", "sure": 90}`, run.OK, `{"route":"pay","sure":90}`},
		{"numbers", `{"result": [1, 9007199254740993]}`, run.OK, `[1,9007199254740993]`},
		{"judge", `{"route": "pay", "sure": 900}`, run.BadOutput, `"path":"sure"`},
		{"judge", `{"route": "burn", "sure": 9}`, run.BadOutput, "the model's answer does not fit"},
		{"judge", `I would pay.`, run.BadOutput, "I would pay"},
		{"numbers", `[1]`, run.BadOutput, "not the JSON object"},
		{"chat", "Your key is " + key, run.BadOutput, "holds the model's key"},
	} {
		e.script(says(each.said))
		envelope := ask(t, p, each.outcome, each.node)
		wantIn(t, encode(envelope), each.shown)
		sent := e.requests()[0]
		if total(envelope) != "110 reported" || sent.Authorization != "Bearer "+key || sent.Model != "small" || (sent.Format == nil) != (each.node == "chat") {
			t.Errorf("%s: %s tokens, after %+v", each.node, total(envelope), sent)
		}
	}
}

func TestEachFaultOfAnEndpointHasAnOutcome(t *testing.T) {
	t.Parallel()
	e, elsewhere := newEndpoint(t), newEndpoint(t)
	p := newProject(t, e, plainDeclarations, plainNodes)
	begun := chunk(object{"content": "Half"}, nil)
	for _, each := range []struct {
		step            http.HandlerFunc
		outcome         run.Outcome
		message, tokens string
	}{
		{refuses(401, "Incorrect API key provided: "+key[:12]+"***"), run.Denied, "401", "0 reported"},
		{refuses(404, "The model `small` does not exist"), run.Unavailable, "does not exist", "0 reported"},
		{refuses(429, "Rate limit reached for "+key), run.Unavailable, "Rate limit reached for ***", "0 reported"},
		{refuses(500, "The server had an error"), run.Failed, "had an error", "unknown"},
		{http.RedirectHandler(elsewhere.URL+"/chat/completions", http.StatusTemporaryRedirect).ServeHTTP, run.Unavailable, "307", "0 reported"},
		{stream(begun), run.Failed, "before it was finished", "unknown"},
		{stream(begun, `{"error": {"message": "overloaded"}}`), run.Failed, "overloaded", "unknown"},
		{whole(200, "a page"), run.Failed, "not a chat completion", "unknown"},
		{stream(chunk(object{"refusal": "No."}, "stop"), usage(5, 1), "[DONE]"), run.Failed, "refused: No.", "6 reported"},
		{stream(begun, chunk(object{}, "length"), usage(5, 4096), "[DONE]"), run.Limit, "cut at 4096", "4101 reported"},
	} {
		e.script(each.step)
		envelope := ask(t, p, each.outcome, "chat")
		if wantIn(t, envelope.Error.Message, each.message); total(envelope) != each.tokens {
			t.Errorf("%s: want %s tokens, got %s", each.message, each.tokens, total(envelope))
		}
	}

	e.script(refuses(429, "Slow down"))
	wantIn(t, string(ask(t, p, run.OK, "careful").Result), "unavailable")
	// The first question has been paid for, so it is no longer true that nothing ran.
	e.script(says("a"), refuses(429, "Slow down"))
	ask(t, p, run.Failed, "twice")
}

func TestTokensAddUpAndAreAsSureAsTheirLeastSurePart(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, plainDeclarations, plainNodes)
	unstreamed := whole(200, object{
		"choices": []object{{"index": 0, "message": object{"role": "assistant", "content": "b"}, "finish_reason": "stop"}},
		"usage":   object{"prompt_tokens": 7, "completion_tokens": 1, "total_tokens": 8},
	})
	for want, second := range map[string]http.HandlerFunc{"118 reported": unstreamed, "113 estimated": uncounted} {
		e.script(says("a"), second)
		if got := total(ask(t, p, run.OK, "twice")); got != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}

func TestABudgetEndsAnEndlessRun(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, plainDeclarations+"reports: false", plainNodes)
	e.script(says("a"), says("b"))
	envelope := ask(t, p, run.Limit, "thrifty")
	if sent := e.requests(); envelope.Error.Limit != "tokens" || sent[0].Most != 214 || sent[1].Most != 104 {
		t.Errorf("%+v, after %+v", envelope.Error, sent)
	}
	wantIn(t, envelope.Error.Message, "220 used, of a limit of 215")
}

func TestADeadlineHangsUpOnTheEndpoint(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, plainDeclarations+`grants: chat: limits: deadline: "5s"`, plainNodes)
	e.script(says("installs the pack"))
	ask(t, p, run.OK, "careful")
	e.script(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if envelope := ask(t, p, run.Deadline, "chat"); len(e.requests()) == 1 && total(envelope) != "unknown" {
		t.Errorf("a turn that was cut off cost %s", total(envelope))
	}
}

func TestAServerReportsTokensAndKeepsNoKey(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, plainDeclarations, plainNodes, "server/http")
	server := p.Serve("--http", "127.0.0.1:0")
	post := func(node string) http.Header {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.Printed["http"]+"/v1/calls/"+node, strings.NewReader("{}"))
		request.Header = http.Header{"Authorization": {"Bearer " + server.Printed["token"]}, "Content-Type": {"application/json"}, "Idempotency-Key": {node}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.Header
	}
	e.script(says("a"), uncounted, refuses(400, "Recorded complaint about "+key))
	wantIn(t, post("twice").Get("Ael-Tokens-Total"), "113; estimated")
	wantIn(t, post("chat").Get("Ael-Tokens-Total"), "unknown")

	kept := server.Log.String()
	rig.Eventually(t, "the run is on record", func() bool {
		_ = filepath.WalkDir(p.Home, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() < 4<<20 {
				data, _ := os.ReadFile(path)
				kept += string(data)
			}
			return nil
		})
		return strings.Contains(kept, "Recorded complaint")
	})
	if strings.Contains(kept, key) {
		t.Error("the key is in a record or the log")
	}
}

func TestTheCheckerRefusesWhatIsNotGranted(t *testing.T) {
	t.Parallel()
	p := newProject(t, newEndpoint(t), `
calls: score: {pack: "execution/process", program: "true", decode: "none"}
mcpServers: files: {pack: "execution/process", program: "true"}
grants: b: {models: ["main"], calls: ["score"]}`, `
node a() -> text { return helper(); }
fn helper() -> text { return model.main.ask<text>("", ""); }
node b() -> text { return model.main.ask<text>("", "", [call.score, mcp.files, 7]); }
node c() -> text { return model.mian.ask<text>("", "") + model.main.ask("", ""); }
`)
	wantIn(t, p.Run("check", "--static").Stderr, "a is not granted the model main: a -> helper -> model.main", "b is not granted the tool score",
		"b is not granted the server files", "this is not a tool", "there is no model named mian", "ask needs the type")

	p.Write("ael.cue", `secrets: k: env: "K"
models: open: {pack: "model/openai", url: "http://models.example/v1", model: "m", key: secret: "k"}
models: written: {pack: "model/openai", url: "127.0.0.1:8080", model: "m", key: "sk-1"}
mcpServers: files: {pack: "execution/process", program: "true", start: "warm"}
grants: a: {models: ["other"], tools: ["files", "web.get"], limits: turns: 0}`)
	wantIn(t, p.Run("check", "--static").Stderr, "unencrypted", "is not an HTTP address", "a key is never written here", "a server has no such field",
		`no model named "other"`, "files is a server, not a tool", `no server named "web"`, "limits.turns")
}

func TestSubagentsShareTheirParentsBudget(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, `grants: lead: {models: ["main"], limits: tokens: 215}`, `
agent lead() -> text {
    let first = model.main.ask<text>("a", "b");
    let helper = spawn second();
    return first + await helper;
}
subagent second() -> text { return model.main.ask<text>("a", "c"); }
`)
	e.script(says("a"), says("b"))
	if envelope := ask(t, p, run.Limit, "lead"); total(envelope) != "220 reported" || e.requests()[1].Most != 104 {
		t.Errorf("%s, after %+v", encode(envelope), e.requests())
	}
	p.Write("nodes.ael", `isolated node lead() -> text { return model.main.ask<text>("a", "b"); }`)
	wantIn(t, p.Run("check", "--static").Stderr, "isolated", "model")
}

func TestNoPackOutlivesAKilledRun(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, plainDeclarations, plainNodes)
	asked, hungUp := make(chan struct{}), make(chan struct{})
	e.script(func(_ http.ResponseWriter, r *http.Request) {
		close(asked)
		<-r.Context().Done()
		close(hungUp)
	})
	command := p.Command("run", "chat")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	<-asked
	family := rig.Family(command.Process.Pid)
	_ = command.Process.Kill()
	_ = command.Wait()
	<-hungUp
	for _, pid := range family {
		rig.Eventually(t, "each process has ended", func() bool {
			_, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
			return err != nil
		})
	}
}

// It is not parallel, since another test could take the port that it frees.
func TestAnEndpointThatIsNotThereCostsNothing(t *testing.T) {
	closed := httptest.NewServer(nil)
	p := newProject(t, &endpoint{URL: closed.URL}, plainDeclarations, plainNodes)
	p.Must("check")
	closed.Close()
	if envelope := ask(t, p, run.Unavailable, "chat"); total(envelope) != "0 reported" || envelope.Started {
		t.Errorf("got %s", encode(envelope))
	}
}
