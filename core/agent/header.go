package agent

import "github.com/ael-lang/ael/schemas/run"

// A header is all of a request that is stored or sent to a process, but its input. It has no credential.
type header struct {
	Call        string     `json:"call,omitempty"`
	Name        string     `json:"name,omitempty"`
	Tenant      string     `json:"tenant,omitempty"`
	Channel     string     `json:"channel,omitempty"`
	Traceparent string     `json:"traceparent,omitempty"`
	Limits      run.Limits `json:"limits,omitzero"`
}

func headerOf(r *run.Request) *header {
	return &header{r.Call, r.Who.Name, r.Who.Tenant, r.Caller.Channel, r.Traceparent, r.Limits}
}

func (h *header) request(input []byte) *run.Request {
	return &run.Request{
		Call: h.Call, Who: run.Identity{Name: h.Name, Tenant: h.Tenant}, Caller: run.Credential{Channel: h.Channel},
		Traceparent: h.Traceparent, Limits: h.Limits, Input: input,
	}
}
