package serve

import "github.com/ael-lang/ael/schemas/run"

// identifyDevice knows a board by the line that it is plugged into, and by nothing that it says.
func (e *edition) identifyDevice(device string) (principal, error) {
	if len(e.project.Callers) == 0 {
		return principal{name: device, tenant: device, calls: everyCall}, nil
	}
	if name, found := e.project.CallerAt(device); found {
		declared := e.project.Callers[name]
		return principal{name: name, tenant: declared.Tenant, calls: declared.Calls}, nil
	}
	return principal{}, run.Refuse(run.ErrUnauthenticated, run.Problemf("", "no caller is declared for this device").
		Hintf(`add callers: NAME: {device: %q, calls: [...]}`, device))
}
