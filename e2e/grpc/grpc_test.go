// Package grpc tests "ael serve --grpc" with grpcurl.
package grpc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/ael-lang/ael/e2e/rig"
)

const declarations = `
#Tree: {leaf: number} | {kids: [...#Tree]}
#Claim: {
	// The claim's number.
	id:      int
	qty:     *1 | int & >0
	is_open: bool
	tags: [...string]
	"due-by"?: string | null
	sizes?: [string]: [...int]
	tree?:  #Tree
	blob?:  bytes
	extra?: _
}
_cat: {pack: "execution/process", program: "cat"}
_shell: {pack: "execution/shell", shell: "sh"}
calls: echo_claim: _cat & {description: "Gives a claim back.", input: #Claim, result: #Claim}
calls: length: {pack: "execution/process", program: "wc", args: ["-c"], input: string, result: int}
calls: parse: _cat & {input: text: string, stdin: from: "text", result: n: int}
calls: fail: _shell & {command: "head -c 100000 /dev/zero | tr '\\0' x >&2; echo last words >&2; exit 3"}
calls: wait: _shell & {command: "echo begun; exec sleep 600"}
`

type served struct {
	*rig.Project
	server *rig.Server
	t      *testing.T
}

func newProject(t *testing.T, more string) *served {
	rig.Need(t, "grpcurl")
	p := rig.New(t, map[string]string{"ael.cue": declarations + more}, "execution/process", "execution/shell", "server/grpc")
	p.Env = []string{"AEL_TOKEN=" + token, "NARROW_TOKEN=" + token + "-narrow"}
	return &served{Project: p, t: t}
}

func (s *served) serve(flags ...string) *served {
	s.server = s.Serve(append([]string{"--grpc", "127.0.0.1:0"}, flags...)...)
	return s
}

const token = "a-token-for-these-tests"

func bearer(token string) []string {
	return []string{"-plaintext", "-H", "authorization: Bearer " + token}
}

func (s *served) command(flags []string, request string, verb ...string) *exec.Cmd {
	if request != "" {
		flags = append([]string{"-v", "-d", "@"}, flags...)
	}
	command := exec.CommandContext(s.t.Context(), "grpcurl", append(append(flags, s.server.Printed["grpc"]), verb...)...)
	command.Dir, command.Stdin = s.Dir, strings.NewReader(request)
	return command
}

// grpcurl returns all that it printed, with single spaces between the words.
func (s *served) grpcurl(flags []string, request string, verb ...string) string {
	output, _ := s.command(flags, request, verb...).CombinedOutput()
	return strings.Join(strings.Fields(string(output)), " ")
}

func (s *served) call(method, request string, flags ...string) string {
	return s.grpcurl(append(bearer(token), flags...), request, method)
}

// want checks that each text is in the output, or with a leading "!" that it is not.
func (s *served) want(output string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(output, text) == absent {
			s.t.Errorf("want %q to be there: %v, in\n%.3000s", text, !absent, output)
		}
	}
}

func TestATypedCallGivesItsResultAndItsReportInTheTrailers(t *testing.T) {
	s := newProject(t, "").serve()
	s.want(s.call("ael.calls.Calls/EchoClaim", `{"id": "9007199254740993", "is_open": false, "sizes": {"a": {"value": [1]}},
		"tree": {"kids": [{"leaf": 1.5}]}, "blob": "/wA=", "extra": "[12345678901234567890123]", "due-by": "May"}`),
		`"id": "9007199254740993"`, `"qty": "1"`, `"is_open": false`, `"leaf": 1.5`, `"blob": "/wA="`, `"extra": "[12345678901234567890123]"`, `"due-by": "May"`,
		"ael-outcome: ok", "ael-run-id: ", "ael-tokens-total: unknown", "server-timing: run;dur=")
	s.want(s.call("ael.calls.Calls/EchoClaim", `{"id": 9223372036854775807, "is_open": true}`), `"id": "9223372036854775807"`)

	// More than the 4 MiB that gRPC takes by default.
	s.want(s.call("ael.calls.Calls/Length", `{"input": "`+strings.Repeat("x", 6_000_000)+`"}`), `"result": "600000`)
}

func TestOtherOutcomesAreStatusesWithTheEnvelope(t *testing.T) {
	s := newProject(t, "").serve()
	s.want(s.call("ael.calls.Calls/EchoClaim", `{"id": 1, "is_open": true, "qty": 0}`),
		"Code: InvalidArgument", "bad_input: qty: 0 is not >0", "ael.v1.Envelope", "ael-outcome: bad_input")
	s.want(s.call("ael.calls.Calls/EchoClaim", `{"extra": "abc"}`), "Code: InvalidArgument", `extra: "abc" is not JSON`, "ael-outcome: bad_input")
	s.want(s.call("ael.calls.Calls/EchoClaim", `{"is_open": true}`), "id: required field is missing")
	s.want(s.call("ael.calls.Calls/Parse", `{"text": "{}"}`), "Code: FailedPrecondition", "bad_output: n: required")
	s.want(s.call("ael.calls.Calls/Parse", `{"text": "{\"n\": 9999999999999999999}"}`), "Code: OutOfRange", "9999999999999999999 cannot be held by int64")
	s.want(s.call("ael.calls.Calls/Parse", `{"text": "{\"n\": 1, \"more\": 2}"}`), `"other_fields": "{\"more\":2}"`)
	s.want(s.call("ael.calls.Calls/Fail", `{}`), "Code: FailedPrecondition", `"exitCode": "3"`, "last words", "server-timing: ")
	s.want(s.call("ael.calls.Calls/Wait", `{}`, "-rpc-header", "ael-limit: deadline=100ms"), "Code: DeadlineExceeded", "ael-outcome: deadline")
}

func TestTheRunnerTakesJSONAndAnswersWithEnvelopes(t *testing.T) {
	s := newProject(t, `reports: hide: ["tokens"]`).serve()
	s.want(s.call("ael.v1.Runner/Run", `{"call": "echo_claim", "input_text": "{\"id\": 9999999999999999999, \"is_open\": true, \"tags\": []}"}`),
		`\"id\":9999999999999999999`, `"outcome": "ok"`, "server-timing: ", "!ael-tokens")
	s.want(s.call("ael.v1.Runner/Run", `{"call": "nothing"}`), "Code: NotFound")
}

func TestARepeatedIdempotencyKeyGivesTheFirstRun(t *testing.T) {
	s := newProject(t, "").serve()
	id := func(request string) string {
		output := s.call("ael.calls.Calls/Length", request, "-rpc-header", "idempotency-key: k")
		_, id, _ := strings.Cut(output, "ael-run-id: ")
		id, _, _ = strings.Cut(id, " ")
		return id
	}
	if first, second := id(`{"input": "a"}`), id(`{"input": "a"}`); first == "" || first != second {
		t.Errorf("got the runs %q and %q", first, second)
	}
	s.want(s.call("ael.calls.Calls/Length", `{"input": "b"}`, "-rpc-header", "idempotency-key: k"), "Code: AlreadyExists")
}

func TestTheExportedProtoIsWhatReflectionServes(t *testing.T) {
	s := newProject(t, "").serve()
	s.Write("ael/calls.proto", s.Must("export", "proto").Stdout)
	load := func(flags ...string) *descriptorpb.FileDescriptorProto {
		output := s.grpcurl(append(flags, "-protoset-out", "set.bin"), "", "describe", "ael.calls.Calls")
		s.want(output, "Gives a claim back.")
		var set descriptorpb.FileDescriptorSet
		if data, err := os.ReadFile(filepath.Join(s.Dir, "set.bin")); err != nil || proto.Unmarshal(data, &set) != nil {
			t.Fatalf("%v: %s", err, output)
		}
		set.File[0].SourceCodeInfo = nil
		return set.File[0]
	}
	if compiled, reflected := load("-proto", "ael/calls.proto"), load(bearer(token)...); !proto.Equal(compiled, reflected) {
		t.Errorf("compiled:\n%v\nreflected:\n%v", compiled, reflected)
	}
}

func TestAnOlderClientStillWorksAfterAnEdit(t *testing.T) {
	const limited = `_cat: limits: input: %q, _shell: limits: input: "1KiB", calls: length: limits: input: "1KiB"`
	s := newProject(t, fmt.Sprintf(limited, "1KiB")).serve()
	s.Write("old.proto", s.Must("export", "proto").Stdout)
	large := `{"id": 1, "is_open": true, "tags": ["` + strings.Repeat("x", 2<<20) + `"]}`
	s.want(s.call("ael.calls.Calls/EchoClaim", large), "Code: ResourceExhausted")

	s.Write("ael.cue", strings.Replace(declarations, "#Claim: {", "#Claim: {\n\tadded: *\"new\" | string", 1)+fmt.Sprintf(limited, "4MiB"))
	rig.Eventually(t, "the edit is served", func() bool { return strings.Contains(s.call("ael.calls.Calls/EchoClaim", large), `"added": "new"`) })
	s.want(s.call("ael.calls.Calls/EchoClaim", `{"id": 7, "qty": 2, "is_open": true}`, "-proto", "old.proto"), `"id": "7"`, `"qty": "2"`, `"is_open": true`)
}

const callers = `
secrets: {wide: env: "AEL_TOKEN", narrow: env: "NARROW_TOKEN"}
callers: {
	wide: {token: secret: "wide", calls: ["*"]}
	narrow: {token: secret: "narrow", calls: ["length"]}
	build: calls: ["length"]
}`

func TestOnlyHealthIsOpenAndACallerSeesOnlyItsOwnMethods(t *testing.T) {
	s := newProject(t, callers).serve()
	s.Write("calls.proto", s.Must("export", "proto").Stdout)
	known := []string{"-proto", "calls.proto"}
	s.want(s.grpcurl(bearer(token), "", "list"), "ael.calls.Calls", "ael.v1.Runner", "grpc.health.v1.Health")
	s.want(s.call("grpc.health.v1.Health/Check", `{"service": "ael.calls.Calls"}`), `"status": "SERVING"`)
	s.want(s.call("grpc.health.v1.Health/Check", `{"service": "other"}`), "Code: NotFound")
	s.want(s.grpcurl(append(bearer(token), "-protoset-out", "health.bin"), "", "describe", "grpc.health.v1.Health"), "rpc Check")
	for _, stranger := range [][]string{{"-plaintext"}, bearer("wrong")} {
		s.want(s.grpcurl(stranger, "", "list"), "Unauthenticated", "!ael.calls")
		s.want(s.grpcurl(append(known, stranger...), `{"input": "a"}`, "ael.calls.Calls/Length"), "Code: Unauthenticated")
		s.want(s.grpcurl(append(stranger, "-protoset", "health.bin"), `{}`, "grpc.health.v1.Health/Check"), `"status": "SERVING"`)
	}
	narrow := bearer(token + "-narrow")
	s.want(s.grpcurl(narrow, "", "describe"), "rpc Length", "!Claim")
	s.want(s.grpcurl(append(known, narrow...), `{"id": 1, "is_open": true}`, "ael.calls.Calls/EchoClaim"), "Code: PermissionDenied", "ael-outcome: denied")
}

func TestACallerIsKnownByACertificateFromTheAuthority(t *testing.T) {
	s := newProject(t, callers)
	s.SelfSigned("server", "localhost")
	s.SelfSigned("forged", "build")
	s.Write("ca.pem", s.SelfSigned("build", "build")+s.SelfSigned("nobody", "nobody"))
	s.serve("--tls-cert", "server.pem", "--tls-key", "server.key", "--tls-ca", "ca.pem")
	with := func(flags ...string) string {
		return s.grpcurl(append(flags, "-cacert", "server.pem", "-authority", "localhost"), `{"input": "a"}`, "ael.calls.Calls/Length")
	}
	s.want(with("-cert", "build.pem", "-key", "build.key"), "ael-outcome: ok")
	s.want(with("-cert", "nobody.pem", "-key", "nobody.key"), "Unauthenticated")
	s.want(with("-cert", "forged.pem", "-key", "forged.key", "-connect-timeout", "2"), "!ael-outcome")
	s.want(with("-H", "authorization: Bearer "+token), "ael-outcome: ok")
}

func TestHangingUpCancelsTheRunAndWatchersDoNotHoldUpDraining(t *testing.T) {
	s := newProject(t, "").serve("--drain", "1h")
	start := func(method, request, awaited string) *exec.Cmd {
		command, output := s.command(bearer(token), request, method), &rig.Output{}
		if command.Stdout = output; command.Start() != nil {
			t.Fatal("cannot start grpcurl")
		}
		t.Cleanup(func() { _ = command.Wait() })
		output.Await(t, awaited)
		return command
	}
	runs := func(text string) func() bool {
		return func() bool { return strings.Contains(s.call("ael.v1.Runner/Recent", `{}`), text) }
	}
	client := start("ael.calls.Calls/Wait", `{}`, "Request metadata")
	rig.Eventually(t, "the run has begun", runs(`"call": "wait"`))
	_ = client.Process.Kill()
	rig.Eventually(t, "the run is cancelled", runs(`"outcome": "cancelled"`))

	start("ael.v1.Runner/Watch", `{}`, "Response contents")
	start("grpc.health.v1.Health/Watch", `{}`, "SERVING")
	_ = s.server.Command.Process.Signal(syscall.SIGTERM)
	<-s.server.Exited
	if code := s.server.Command.ProcessState.ExitCode(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, s.server.Log)
	}
}
