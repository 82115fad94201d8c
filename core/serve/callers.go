package serve

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A principal is a caller that has been recognised.
type principal struct {
	name, tenant string
	calls        []string
	// owner sees the runs of every tenant.
	owner bool
	// inside may also run what is not exposed.
	inside bool
}

var everyCall = []string{"*"}

func (p principal) may(name string) bool {
	return slices.Contains(p.calls, "*") || slices.Contains(p.calls, name)
}

func (p principal) knows(o *offer) bool { return o.exposed || p.inside }

// tokens holds digests, so that the time a lookup takes says nothing of a token.
type tokens struct {
	callers map[[sha256.Size]byte]principal
	faults  error
}

func readTokens(p *project.Project, single string) tokens {
	read := tokens{callers: map[[sha256.Size]byte]principal{}}
	if len(p.Callers) == 0 && single != "" {
		read.callers[sha256.Sum256([]byte(single))] = principal{name: "token", calls: everyCall}
	}
	if len(p.Callers) == 0 && single == "" {
		read.faults = run.Problemf("", "the project declares no callers, and the server was started without $AEL_TOKEN").At(project.FileName).
			Hintf("declare callers, or start the server again, which makes a token and prints it")
	}
	holders := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.Callers)) {
		declared := p.Callers[name]
		if declared.TokenSecret == "" {
			continue
		}
		token, err := p.ReadSecret(declared.TokenSecret)
		token = strings.TrimSpace(token)
		digest, position := sha256.Sum256([]byte(token)), p.Secrets[declared.TokenSecret].Position
		switch {
		case err != nil:
		case token == "":
			err = run.Problemf("", "the token of caller %s is empty", name).Hintf("make one with: openssl rand -hex 24").At(position)
		case holders[token] != "":
			delete(read.callers, digest)
			err = run.Problemf("", "callers %s and %s have the same token", holders[token], name).Hintf("give each its own").At(position)
		default:
			holders[token] = name
			read.callers[digest] = principal{name: name, tenant: declared.Tenant, calls: declared.Calls}
		}
		read.faults = errors.Join(read.faults, err)
	}
	return read
}

func (t tokens) equal(other tokens) bool {
	return maps.EqualFunc(t.callers, other.callers, func(a, b principal) bool { return a.name == b.name })
}

// CheckTokens says why some declared caller could not be recognised, if that is so.
func (s *Service) CheckTokens() error {
	e := s.hold()
	defer e.release()
	return e.tokens().faults
}

func (e *edition) identify(caller run.Credential) (principal, error) {
	switch {
	case caller.Owner:
		return principal{name: "owner", calls: everyCall, owner: true, inside: caller.Channel == run.CommandLine.Channel}, nil
	case caller.Channel == run.GatewayChannel:
		return e.identifyDevice(caller.CommonName)
	case caller.Token != "":
		if who, ok := e.tokens().callers[sha256.Sum256([]byte(caller.Token))]; ok {
			return who, nil
		}
		return principal{}, stranger("this token is not known here")
	case caller.CommonName == "":
		return principal{}, stranger("there is no token or client certificate")
	case len(e.project.Callers) == 0:
		return principal{name: caller.CommonName, tenant: caller.CommonName, calls: everyCall}, nil
	}
	if declared, ok := e.project.Callers[caller.CommonName]; ok && declared.TokenSecret == "" && declared.Device == "" {
		return principal{name: caller.CommonName, tenant: declared.Tenant, calls: declared.Calls}, nil
	}
	return principal{}, run.Refuse(run.ErrUnauthenticated, run.Problemf("", "no caller is known by a certificate for %q", caller.CommonName).
		Hintf("declare it under callers, without a token"))
}

func stranger(why string) error {
	return run.Refuse(run.ErrUnauthenticated, run.Problemf("", "%s", why).Hintf("send the header Authorization: Bearer TOKEN"))
}

// Identify implements [run.Runner].
func (s *Service) Identify(_ context.Context, caller run.Credential) (*run.Identity, error) {
	e := s.current()
	defer e.release()
	who, err := e.identify(caller)
	if err != nil {
		return nil, err
	}
	identity := &run.Identity{Name: who.name, Tenant: who.tenant}
	for _, each := range e.offers {
		if who.knows(each) {
			identity.MaxInput = max(identity.MaxInput, each.limits.Input)
		}
	}
	return identity, nil
}

// List implements [run.Runner].
func (s *Service) List(_ context.Context, caller run.Credential) ([]run.Callable, error) {
	e := s.current()
	defer e.release()
	who, err := e.identify(caller)
	if err != nil {
		return nil, err
	}
	callables := []run.Callable{}
	for _, each := range e.offeredTo(who) {
		callables = append(callables, call.AsDeclared(each.Describe(), e.project.Dir))
	}
	return callables, nil
}

func (e *edition) offeredTo(who principal) []*offer {
	return slices.DeleteFunc(slices.Clone(e.offers), func(o *offer) bool { return !who.knows(o) || !who.may(o.name) })
}

func (e *edition) find(who principal, name string) (*offer, error) {
	for _, each := range e.offers {
		if each.name == name && who.knows(each) {
			return each, nil
		}
	}
	var names []string
	for _, each := range e.offeredTo(who) {
		names = append(names, each.name)
	}
	name = fmt.Sprintf("%.100s", name)
	return nil, run.Refuse(run.ErrNotFound, run.Problemf("", "there is no call named %q", name).Hintf("%s", project.Suggest(name, names)))
}
