// Package workers reaches a project's workers through the pack for that, and
// sees each run through lost links.
//
// A run is sent once. From then on it is only ever asked about, unless its call is repeatable.
package workers

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/launch"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/certs"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	pb "github.com/ael-lang/ael/schemas/sdk/remotepb"
)

// Workers implements serve.Workers. The zero value is ready, and starts a pack for each worker on first use.
type Workers struct {
	mutex   sync.Mutex
	links   map[string]*link
	closing sync.WaitGroup
}

// A link is one process of the pack, which leads to one worker.
type link struct {
	run.Runner
	pack *launch.Pack
	conn *grpc.ClientConn
	// lines take the runs that fit them, at a fraction of the cost of a call through each pack.
	lines rpc.Lines
	// declared and certificates are what it was made from. Checked is when the files were last looked at.
	declared     [6]string
	certificates string
	checked      time.Time
	users        sync.WaitGroup
}

func declared(worker project.Worker) [6]string {
	return [...]string{worker.Address, worker.Broker, worker.Pool, worker.CA, worker.Certificate, worker.Key}
}

// recheckAfter spares runs that follow one another on a working line a look at three files each.
const recheckAfter = 10 * time.Millisecond

// outdated says whether the declaration has changed, or a certificate has been renewed.
func (l *link) outdated(worker project.Worker) bool {
	if l.declared != declared(worker) {
		return true
	}
	if time.Since(l.checked) < recheckAfter && l.lines.Idle() {
		return false
	}
	l.checked = time.Now()
	return l.certificates != certificates(worker)
}

func certificates(worker project.Worker) (text string) {
	for _, path := range []string{worker.CA, worker.Certificate, worker.Key} {
		if info, err := os.Stat(path); err == nil {
			text += fmt.Sprint(path, info.ModTime().UnixNano(), info.Size())
		}
	}
	return text
}

// hold returns a live link. The caller calls its users.Done.
func (w *Workers) hold(ctx context.Context, p *project.Project, name string) (*link, error) {
	worker, found := p.Workers[name]
	if !found {
		return nil, run.Problemf(run.Unavailable, "the worker %s is no longer declared", name)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if l := w.links[name]; l != nil && (l.outdated(worker) || l.dead()) {
		w.retire(name)
	}
	if w.links[name] == nil {
		files := certificates(worker)
		opened, err := open(ctx, p, worker)
		if err != nil {
			return nil, run.AsProblem(err, run.Unavailable).At(worker.Position)
		}
		if opened.declared, opened.certificates = declared(worker), files; w.links == nil {
			w.links = map[string]*link{}
		}
		w.links[name] = opened
	}
	w.links[name].users.Add(1)
	return w.links[name], nil
}

func (l *link) dead() bool {
	select {
	case <-l.pack.Done():
		return true
	default:
		return false
	}
}

func (w *Workers) retire(name string) {
	l := w.links[name]
	delete(w.links, name)
	w.closing.Go(func() {
		l.users.Wait()
		l.lines.Close()
		l.conn.Close()
		l.pack.Kill() // It holds nothing that is worth a wait.
	})
}

// Close ends the packs, once they are no longer in use.
func (w *Workers) Close() {
	w.mutex.Lock()
	for name := range w.links {
		w.retire(name)
	}
	w.mutex.Unlock()
	w.closing.Wait()
}

func findPack(ctx context.Context, p *project.Project, worker project.Worker) (*packs.Installed, error) {
	if worker.Bundled {
		return packs.FindOrBundled(ctx, p, call.RemotePack)
	}
	return packs.Find(ctx, p, call.RemotePack)
}

func open(ctx context.Context, p *project.Project, worker project.Worker) (*link, error) {
	installed, err := findPack(ctx, p, worker)
	if err != nil {
		return nil, err
	}
	config := &pb.Worker{LinkKey: rand.Text(), Address: worker.Address, Broker: worker.Broker, Pool: worker.Pool}
	for path, into := range map[*string]*[]byte{&worker.CA: &config.Ca, &worker.Certificate: &config.Certificate, &worker.Key: &config.Key} {
		if *into, err = certs.ReadPEM(*path); err != nil {
			return nil, run.Problemf("", "%v", err).Hintf("%s", p.CertificateHint())
		}
	}
	pack, err := launch.Start(ctx, installed, launch.Options{Stderr: os.Stderr})
	if err != nil {
		return nil, err
	}
	l := &link{pack: pack}
	config.Runner = pack.Broker.NextId()
	opening, stop := context.WithTimeout(ctx, launch.Patience)
	defer stop()
	opened, err := pb.NewRemoteClient(pack.Conn).Open(opening, config)
	if err == nil {
		l.conn, err = pack.Broker.DialWithOptions(config.GetRunner(), rpc.PrivateDialOptions(config.GetLinkKey())...)
	}
	if err != nil {
		pack.Kill()
		return nil, rpc.FromStatus(opening, err)
	}
	l.Runner = rpc.NewClient(l.conn)
	l.lines.Socket = rpc.LineSocket{Network: opened.GetLinesNetwork(), Address: opened.GetLinesAddress(), Key: config.GetLinkKey()}
	return l, nil
}

// Reach returns a worker. It knows its caller by certificate, so credentials mean nothing to it.
func (w *Workers) Reach(p *project.Project, worker string) run.Runner {
	return rpc.Through(func(ctx context.Context, _ string) (run.Runner, func(), error) {
		l, err := w.hold(ctx, p, worker)
		if err != nil {
			return nil, nil, err
		}
		return l, l.users.Done, nil
	})
}
