package warm

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func build(t *testing.T, p *rig.Project, words ...string) {
	t.Helper()
	command := exec.Command(rig.Need(t, words[0]), words[1:]...)
	command.Dir, command.Env = p.Dir, append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// actsOnlyWhenCalled is for a program that adds a byte to out/began as the first thing it does.
func (s site) actsOnlyWhenCalled(waiter, call, input string) {
	s.t.Helper()
	for _, want := range []string{"", "x"} {
		s.awaitWaiting(waiter)
		written, _ := os.ReadFile(filepath.Join(s.Dir, "out", "began"))
		equal(s.t, "written before the call", string(written), want)
		s.result(call, input)
	}
}

const javaEndings = `import java.nio.file.*;
import java.util.*;

class Main {
    static {
        try { Files.writeString(Path.of("out/began"), "x", StandardOpenOption.CREATE, StandardOpenOption.APPEND); } catch (Exception e) { throw new Error(e); }
    }
    public static void main(String[] args) throws Exception {
        System.out.println(Arrays.asList(args) + new String(System.in.readAllBytes()) + new TreeSet<>(System.getenv().keySet()) + Thread.currentThread());
        System.out.println(new TreeMap<>(System.getProperties()).entrySet().stream().filter(p -> !p.getKey().toString().matches("jdk.module.*|java.vm.*")).toList());
        new Exception("shown").printStackTrace();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("at exit")));
        Thread first = Thread.currentThread();
        switch (args[0]) {
            case "thread" -> new Thread(() -> { try { first.join(); } catch (Exception e) {} System.out.println("from a thread"); }).start();
            case "status" -> System.exit(7);
            case "throw" -> throw new IllegalStateException("no good", new Error("its cause"));
            case "opened" -> System.exit(String.class.getDeclaredField("value").trySetAccessible() ? 0 : 1);
        }
    }
}
class Broken {
    static int number = Integer.parseInt("x");
    public static void main(String[] args) {}
}`

func TestAWarmJavaProgramEqualsAColdOne(t *testing.T) {
	const java = `{pack: "execution/jvm", runtime: version: ">=17", permissions: write: ["out"]}`
	const asked = java + ` & {input: {how: string, more: [...string]}, args: [{from: "how"}, {from: "more"}], stdin: from: "how"}`
	p := project(t, both("classes", asked+` & {program: "classes", entry: "Main"}`)+both("jar", asked+` & {program: "app.jar"}`)+
		both("broken", java+` & {program: "classes", entry: "Broken"}`)+both("missing", java+` & {program: "classes", entry: "Missing"}`)+
		both("source", java+` & {program: "one/One.java", args: ["a"]}`),
		map[string]string{
			"src/Main.java": javaEndings, "manifest": "Main-Class: Main\nAdd-Opens: java.base/java.lang\n",
			"one/One.java": `class One { public static void main(String[] args) { System.out.println(args[0]); throw new Error("no good"); } }`,
		})
	build(t, p, "javac", "-d", "classes", "src/Main.java")
	build(t, p, "jar", "cfm", "app.jar", "manifest", "-C", "classes", ".")
	s := served(t, p)
	s.actsOnlyWhenCalled("AelWarm\x00jar", "jar", `{"how":"plain","more":[]}`)
	for how, outcome := range map[string]run.Outcome{"thread": run.OK, "status": run.Failed, "throw": run.Failed, "opened": run.Failed} {
		s.alike("class\x00Main", outcome, "classes", `{"how":"`+how+`","more":["é 😀\n*","@manifest",""]}`)
	}
	s.alike("AelWarm\x00jar", run.OK, "jar", `{"how":"opened","more":[]}`)
	s.alike("class\x00Broken", run.Failed, "broken", "")
	s.alike("class\x00Missing", run.Failed, "missing", "")
	s.alike("AelWarm\x00source", run.Failed, "source", "")
}

const dotnetEndings = `using System;
using System.IO;
using System.Linq;
using System.Threading;

static class Program {
    [System.Runtime.CompilerServices.ModuleInitializer] internal static void Begin() => File.AppendAllText("out/began", "x");
    static int Main(string[] args) {
        string how = Console.In.ReadToEnd();
        Console.WriteLine(string.Join("|", args.Concat(Environment.GetCommandLineArgs()).Concat(Environment.GetEnvironmentVariables().Keys.Cast<string>().Order())));
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("at exit");
        if (how == "thread") new Thread(() => { Thread.Sleep(100); Console.WriteLine("from a thread"); }).Start();
        if (how == "throw") throw new InvalidOperationException("no good");
        return how == "status" ? 7 : 0;
    }
}`

func TestAWarmDotnetProgramEqualsAColdOne(t *testing.T) {
	const dotnet = `{pack: "execution/dotnet", runtime: version: "10", permissions: write: ["out"], input: how: string, stdin: from: "how"}`
	p := project(t, both("fixed", dotnet+` & {program: "app/App.dll", args: ["é b"]}`)+
		both("varied", dotnet+` & {program: "app/App.dll", args: [{from: "how"}]}`)+both("trimmed", dotnet+` & {program: "trimmed/App.dll"}`),
		map[string]string{
			"src/Program.cs": dotnetEndings,
			"src/App.csproj": `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework>
<InvariantGlobalization>true</InvariantGlobalization><UseAppHost>false</UseAppHost></PropertyGroup></Project>`,
		})
	build(t, p, "dotnet", "build", "src", "-o", "app", "--disable-build-servers")
	build(t, p, "cp", "-r", "app", "trimmed")
	settings, _ := os.ReadFile(filepath.Join(p.Dir, "app", "App.runtimeconfig.json"))
	p.Write("trimmed/App.runtimeconfig.json", strings.Replace(string(settings), `"configProperties": {`, `"configProperties": {"System.StartupHookProvider.IsSupported": false,`, 1))
	s := served(t, p)
	s.actsOnlyWhenCalled("App.dll\x00é b", "fixed", `{"how":"plain"}`)
	for how, outcome := range map[string]run.Outcome{"thread": run.OK, "status": run.Failed, "throw": run.Signaled} {
		s.alike("App.dll\x00é b", outcome, "fixed", `{"how":"`+how+`"}`)
	}
	for _, call := range []string{"varied", "trimmed", "varied", "trimmed"} {
		equal(t, call, s.result(call, `{"how":"plain"}`), s.result(call+"_cold", `{"how":"plain"}`))
	}
	written, _ := os.ReadFile(filepath.Join(p.Dir, "out", "began"))
	equal(t, "runs that began", len(written), 2+3*3+4*2)
}

// The adapters are committed compiled, and ael explain shows their sources.
func TestTheCompiledAdaptersAreOfTheirSources(t *testing.T) {
	folder := filepath.Join(rig.Checkout(), "plugins", "execution")
	listed, err := os.ReadFile(filepath.Join(folder, "adapters.sha256"))
	equal(t, "reading the sums", err, nil)
	equal(t, "files listed", strings.Count(string(listed), "\n"), 4)
	for line := range strings.Lines(string(listed)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		data, _ := os.ReadFile(filepath.Join(folder, name))
		equal(t, name+" has changed: run tools/adapters.sh", fmt.Sprintf("%x", sha256.Sum256(data)), sum)
	}
}
