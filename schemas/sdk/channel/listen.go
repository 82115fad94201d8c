package channel

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

// bind opens every endpoint, or none.
func bind(config *pb.Config) (*Host, *pb.Bound, error) {
	secure, err := serverTLS(config)
	if err != nil {
		return nil, nil, err
	}
	host := &Host{
		Settings: map[string]string{}, TLS: secure, ClientCA: config.GetClientCa(), Room: int(config.GetRoom()),
		BehindProxy: config.GetBehindProxy(), AllowedHosts: config.GetAllowedHosts(),
		Project: config.GetProject(), Version: config.GetVersion(),
	}
	bound := &pb.Bound{}
	for _, endpoint := range config.GetEndpoints() {
		listener, address := Listener{Name: endpoint.GetName()}, endpoint.GetAddress()
		switch endpoint.GetNetwork() {
		case "tcp":
			listener.TLS = secure
			listener.Listener, err = listenTCP(address, secure != nil || host.BehindProxy)
		case "unix":
			listener.Owner = true
			listener.Listener, err = listenOwnerOnly(address)
		case "stdio":
			host.Stdin, host.Stdout = awaitedInput(3), os.NewFile(4, "stdout")
		default:
			host.Settings[listener.Name] = address
		}
		if err != nil {
			host.close()
			problem := run.AsProblem(err, "")
			problem.Message = "--" + listener.Name + " " + address + ": " + problem.Message
			return nil, nil, problem
		}
		if listener.Listener != nil {
			host.Listeners, address = append(host.Listeners, listener), listener.Addr().String()
		}
		bound.Endpoints = append(bound.Endpoints, &pb.Endpoint{Name: listener.Name, Network: endpoint.GetNetwork(), Address: address})
	}
	return host, bound, nil
}

func (h *Host) close() {
	for _, listener := range h.Listeners {
		listener.Close()
	}
}

func serverTLS(config *pb.Config) (*tls.Config, error) {
	if len(config.GetCertificate()) == 0 {
		return nil, nil
	}
	pair, err := tls.X509KeyPair(config.GetCertificate(), config.GetKey())
	if err != nil {
		return nil, run.Problemf("", "cannot use the certificate and key: %v", err).
			Hintf("--tls-cert and --tls-key take a matching pair of PEM files, with no passphrase")
	}
	secure := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	if len(config.GetClientCa()) == 0 && !config.GetRequireClientCertificate() {
		return secure, nil
	}
	secure.ClientCAs, secure.ClientAuth = x509.NewCertPool(), tls.VerifyClientCertIfGiven
	if config.GetRequireClientCertificate() {
		secure.ClientAuth = tls.RequireAndVerifyClientCert
	}
	if !secure.ClientCAs.AppendCertsFromPEM(config.GetClientCa()) {
		return nil, run.Problemf("", "--tls-ca holds no certificate").Hintf("give it the authority's PEM file")
	}
	return secure, nil
}

// listenTCP judges the address that the name resolves to, and binds that very one.
func listenTCP(address string, protected bool) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, run.Problemf("", "%v", err).Hintf("write a host and a port, such as 127.0.0.1:8080")
	}
	if !resolved.IP.IsLoopback() && !protected {
		return nil, run.Problemf("", "other machines could connect, and tokens would travel in the clear").
			Hintf("use 127.0.0.1:%d, or add --tls-cert and --tls-key, or --behind-proxy if a proxy ends TLS", resolved.Port)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, run.Problemf("", "%v", err).Hintf("choose another address; port 0 takes any that is free")
	}
	return listener, nil
}

func listenOwnerOnly(path string) (net.Listener, error) {
	if longest := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > longest {
		return nil, run.Problemf("", "a socket's path can have at most %d bytes", longest).Hintf("choose a shorter one")
	}
	if err := removeDeadSocket(path); err != nil {
		return nil, err
	}
	return listenPrivately(path)
}

// removeDeadSocket clears what a killed server left, and nothing else.
func removeDeadSocket(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSocket == 0 {
		return run.Problemf("", "something that is not a socket is there").Hintf("choose another path")
	}
	conn, err := net.Dial("unix", path)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	}
	if err == nil {
		conn.Close()
	}
	return run.Problemf("", "another server is using this socket").Hintf("stop it, or choose another path")
}
