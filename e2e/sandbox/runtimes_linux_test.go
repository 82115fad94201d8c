package sandbox

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// Each client fetches the URL in its first argument, and trusts only site.pem.
var clients = map[string]string{
	"ael.cue": `
	_url: {input: url: string, permissions: {read: ["site.pem"], network: ["*.shop.localhost:PORT"]}}
	calls: {
		curl: _url & {pack: "execution/process", program: "curl", args: ["-sS", "--cacert", "site.pem", {from: "url"}]}
		python: _url & {pack: "execution/python", program: "fetch.py", runtime: version: "3", args: [{from: "url"}]}
		node: _url & {pack: "execution/javascript", program: "fetch.mjs", runtime: version: ">=18", args: [{from: "url"}], env: NODE_EXTRA_CA_CERTS: "site.pem"}
		java: _url & {pack: "execution/jvm", program: "Fetch.java", runtime: version: ">=11", args: [{from: "url"}]}
	}`,
	"fetch.py": `import ssl, sys, urllib.request
print(urllib.request.urlopen(sys.argv[1], context=ssl.create_default_context(cafile="site.pem")).read().decode(), end="")`,
	"fetch.mjs": `process.stdout.write(await (await fetch(process.argv[2])).text());`,
	"Fetch.java": `import java.net.URI; import java.security.KeyStore; import javax.net.ssl.*;
public class Fetch { public static void main(String[] args) throws Exception {
	var keys = KeyStore.getInstance("PKCS12"); keys.load(null, null);
	keys.setCertificateEntry("site", java.security.cert.CertificateFactory.getInstance("X.509").generateCertificate(new java.io.FileInputStream("site.pem")));
	var trust = TrustManagerFactory.getInstance("PKIX"); trust.init(keys);
	var tls = SSLContext.getInstance("TLS"); tls.init(null, trust.getTrustManagers(), null);
	HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSocketFactory());
	URI.create(args[0]).toURL().openStream().transferTo(System.out);
}}`,
}

// needNamespaces leaves a test out where the host itself has none.
func needNamespaces(t *testing.T, p *rig.Project) {
	if !strings.Contains(p.Must("doctor").Stdout, "confined by namespaces") {
		rig.Lacking(t, "user namespaces", "see ael doctor")
	}
}

func TestRealClientsReachAGrantedNameOverTLS(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"curl", "python3", "node", "java", "openssl"} {
		rig.Need(t, program)
	}
	p := rig.New(t, clients)
	needNamespaces(t, p)
	shell(t, `cd "$1" && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=site -days 2 \
		-addext subjectAltName=DNS:api.shop.localhost -keyout site.key -out site.pem`, p.Dir)
	certificate, err := tls.LoadX509KeyPair(p.Dir+"/site.pem", p.Dir+"/site.key")
	check(t, err)
	site := func() (port int, connections *atomic.Int32) {
		connections = &atomic.Int32{}
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.TLS.ServerName) }))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
		server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
		server.StartTLS()
		t.Cleanup(server.Close)
		return server.Listener.Addr().(*net.TCPAddr).Port, connections
	}
	granted, _ := site()
	other, reached := site()
	p.Write("ael.cue", strings.ReplaceAll(clients["ael.cue"], "PORT", fmt.Sprint(granted)))
	p.Must("pack", "add", "execution/process", "execution/python", "execution/javascript", "execution/jvm")

	for _, client := range []string{"curl", "python", "node", "java"} {
		envelope := p.Call(run.OK, client, fmt.Sprintf("url=https://api.shop.localhost:%d/", granted))
		if string(envelope.Result) != `"api.shop.localhost"` || !slices.Contains(envelope.Enforced, "network") {
			t.Errorf("%s: %+v", client, envelope)
		}
		p.Call(run.Failed, client, fmt.Sprintf("url=https://api.shop.localhost:%d/", other))
	}
	if reached.Load() != 0 {
		t.Error("a port that was not granted was reached")
	}
	if hint := p.Call(run.Failed, "python", "url=https://bank.localhost/").Error.Hint; !strings.Contains(hint, `"bank.localhost:443"]`) {
		t.Errorf("the hint is %q", hint)
	}
}

func TestRuntimesUnderLimitsAndCancellation(t *testing.T) {
	t.Parallel()
	rig.Need(t, "node")
	rig.Need(t, "java")
	p := rig.New(t, map[string]string{
		"ael.cue": `_node: {pack: "execution/javascript", program: "hello.js", runtime: version: ">=18"}
		calls: {
			node: _node & {limits: memory: "256MiB"}
			crowded: _node & {limits: {processes: 4, deadline: "1m"}}
			java: {pack: "execution/jvm", program: "Hello.java", runtime: version: ">=11", limits: {memory: "512MiB", grace: "1m"}
				input: wait: *false | bool, args: [{from: "wait"}]}
		}`,
		"hello.js": `console.log("hello")`,
		"Hello.java": `public class Hello { public static void main(String[] args) throws Exception {
			Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("bye")));
			System.err.println("ready");
			if (args[0].equals("true")) Thread.sleep(600000);
		}}`,
	}, "execution/javascript", "execution/jvm")
	if strings.Contains(p.Run("check").Stderr, "cannot enforce") {
		rig.Lacking(t, "control groups", "see ael doctor")
	}
	p.Call(run.OK, "node")
	p.Call(run.OK, "java")
	if problem := p.Call(run.Limit, "crowded").Error; problem.Limit != "processes" || !strings.Contains(problem.Hint, "threads") {
		t.Errorf("%+v", problem)
	}

	// The JVM needs a new thread to run its hook, and then exits with status 143.
	var stdout, stderr rig.Output
	command := p.Command("call", "java", "wait=true", "--json")
	command.Stdout, command.Stderr = &stdout, &stderr
	check(t, command.Start())
	stderr.Await(t, "ready")
	check(t, command.Process.Signal(syscall.SIGINT))
	if _ = command.Wait(); !strings.Contains(stdout.String(), `"outcome":"cancelled"`) || !strings.Contains(stdout.String(), `"text":"bye\n"`) {
		t.Error(&stdout)
	}
}

func TestDefaultsAreEnoughForOrdinaryPrograms(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	p := rig.New(t, map[string]string{
		"ael.cue": `calls: py: {pack: "execution/python", program: "main.py", runtime: version: ">=3.9"}`,
		"main.py": `import asyncio, getpass, multiprocessing, os, socket, subprocess, tempfile, time
if __name__ == "__main__":
    assert not os.listdir(tempfile.gettempdir()) and not os.listdir(os.path.expanduser("~")) and not os.listdir("/dev/shm")
    subprocess.run("mktemp; echo x >~/x; echo x >/dev/shm/x; echo >/dev/null", shell=True, check=True, stdout=subprocess.DEVNULL)
    asyncio.run(asyncio.to_thread(time.sleep, 0.5))
    socket.gethostbyname(socket.gethostname())
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        print(pool.map(abs, manager.list([-1, -2])))
`}, "execution/python")
	needNamespaces(t, p)
	twice := p.Pipe("{}\n{}\n", "call", "py", "--each", "-", "--jobs", "1")
	if strings.Count(twice.Stdout, `"result":"[1, 2]\n"`) != 2 {
		t.Error(twice.Stdout)
	}
}

func TestADeviceNeedsItsGrant(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": `_head: {pack: "execution/process", program: "head", args: ["-c1", "dev/zero"]}
		calls: {granted: _head & {permissions: devices: ["dev/zero"]}, denied: _head}`, "dev/.keep": ""}, "execution/process")
	if err := syscall.Mknod(p.Dir+"/dev/zero", syscall.S_IFCHR|0o666, 1<<8|5); err != nil {
		rig.Lacking(t, "the right to make a device", "run make test as root")
	}
	p.Call(run.OK, "granted")
	p.Call(run.Failed, "denied")
}
