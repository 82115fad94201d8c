package project

// CallerAt names the caller that is declared for a serial line.
func (p *Project) CallerAt(device string) (name string, found bool) {
	for name, caller := range p.Callers {
		if device != "" && caller.Device == device {
			return name, true
		}
	}
	return "", false
}
