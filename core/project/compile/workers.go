package compile

import (
	"maps"
	"net"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func (c *compiler) readWorkers(section node) {
	c.project.Workers = map[string]project.Worker{}
	for name, n := range section.fields() {
		n.exactlyOne("address", "nats")
		c.project.Workers[name] = readWorker(n)
	}
}

func readWorker(n node) project.Worker {
	files := n.get("tls")
	worker := project.Worker{
		Address: n.get("address").text(), Broker: n.get("nats").text(), Pool: n.get("pool").text(),
		CA: files.get("ca").file(), Certificate: files.get("cert").file(), Key: files.get("key").file(),
		Reconnect: run.Duration(time.Minute), Position: n.position(),
	}
	if host, port, _ := net.SplitHostPort(worker.Address); worker.Address != "" && (host == "" || port == "") {
		n.get("address").doubt("is not a host and a port").hint(`write it like "gpu1.example:7443"`)
	}
	if n.get("nats").exists() != n.get("pool").exists() {
		n.doubt("has only one of nats and pool").hint("a pool needs both, and a single worker only address")
	}
	if reconnect := n.get("reconnect"); reconnect.text() != "" {
		if err := worker.Reconnect.UnmarshalText([]byte(reconnect.text())); err != nil {
			reconnect.doubt("%v", err)
		}
	}
	return worker
}

// readWorkerName reads the name of a worker, which must be declared.
func (c *compiler) readWorkerName(n node) string {
	name := n.text()
	if _, declared := c.project.Workers[name]; name != "" && !declared {
		n.doubt("there is no worker named %q", name).hint("%s", project.Suggest(name, slices.Sorted(maps.Keys(c.project.Workers))))
	}
	return name
}
