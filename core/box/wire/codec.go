package wire

import "encoding/binary"

// A Message is a pointer to one of this package's messages.
type Message interface {
	// code reads or writes each field, so that the two directions cannot differ.
	code(*coder)
	kind() byte
}

func (*Setup) kind() byte    { return 0 }
func (*Ready) kind() byte    { return 1 }
func (*Start) kind() byte    { return 2 }
func (*Stop) kind() byte     { return 3 }
func (*Terminal) kind() byte { return 4 }
func (*Relay) kind() byte    { return 5 }
func (*End) kind() byte      { return 6 }
func (*Tally) kind() byte    { return 7 }

func decode(kind byte, data []byte) Message {
	var m Message
	switch kind {
	case 0:
		m = new(Setup)
	case 1:
		m = new(Ready)
	case 2:
		m = new(Start)
	case 3:
		m = new(Stop)
	case 4:
		m = new(Terminal)
	case 5:
		m = new(Relay)
	case 7:
		m = new(Tally)
	default:
		m = new(End)
	}
	m.code(&coder{data: data, reading: true})
	return m
}

func (m *Setup) code(c *coder) {
	c.texts(&m.Name, &m.HostTemp, &m.Limits.MemoryGroup, &m.Limits.CPUGroup, &m.Limits.ProcessesGroup)
	c.flags(&m.Namespaces, &m.Confined, &m.Launcher, &m.AnyNetwork, &m.NoSpawn, &m.Limits.Unified)
	numbers(c, &m.Limits.Memory, &m.Limits.CPU, &m.Limits.Processes, &m.Limits.Temp)
	for _, grants := range []*[]Grant{&m.Mounts, &m.Rules} {
		list(c, grants, func(g *Grant) { c.texts(&g.Path); numbers(c, &g.Access) })
	}
	list(c, &m.Links, func(l *Link) { c.texts(&l.Path, &l.Target) })
	list(c, &m.Network, c.destination)
}

func (m *Ready) code(c *coder) {
	c.texts(&m.Temp, &m.Home, &m.Failure)
	numbers(c, &m.Lacks)
}

func (m *Start) code(c *coder) {
	c.texts(&m.Path, &m.Dir, &m.Keep)
	c.lines(&m.Args)
	c.lines(&m.Env)
	c.flags(&m.Terminal, &m.Reply, &m.File, &m.Forks)
	numbers(c, &m.Rows, &m.Columns)
}

func (m *Stop) code(c *coder)  { c.flags(&m.AtOnce); numbers(c, &m.Grace) }
func (m *Tally) code(c *coder) { c.flags(&m.Wanted) }
func (*Terminal) code(*coder)  {}
func (m *Relay) code(c *coder) { c.destination(&m.Destination) }

func (m *End) code(c *coder) {
	c.texts(&m.Step, &m.Limit)
	c.flags(&m.Stopped, &m.Running)
	numbers(c, &m.Errno, &m.Status)
	numbers(c, &m.CPU, &m.PeakMemory)
	c.lines(&m.Refused)
}

type coder struct {
	data    []byte
	reading bool
}

func numbers[T ~int | ~int64](c *coder, values ...*T) {
	for _, value := range values {
		if !c.reading {
			c.data = binary.AppendVarint(c.data, int64(*value))
			continue
		}
		number, size := binary.Varint(c.data)
		*value, c.data = T(number), c.data[size:]
	}
}

func (c *coder) flags(values ...*bool) {
	for _, value := range values {
		switch {
		case c.reading:
			*value, c.data = c.data[0] == 1, c.data[1:]
		case *value:
			c.data = append(c.data, 1)
		default:
			c.data = append(c.data, 0)
		}
	}
}

func (c *coder) texts(values ...*string) {
	for _, value := range values {
		size := len(*value)
		numbers(c, &size)
		if c.reading {
			*value, c.data = string(c.data[:size]), c.data[size:]
		} else {
			c.data = append(c.data, *value...)
		}
	}
}

func (c *coder) destination(d *Destination) {
	c.texts(&d.Host)
	numbers(c, &d.Port)
}

func (c *coder) lines(values *[]string) { list(c, values, func(line *string) { c.texts(line) }) }

func list[T any](c *coder, values *[]T, each func(*T)) {
	count := len(*values)
	numbers(c, &count)
	if c.reading && count > 0 {
		*values = make([]T, count)
	}
	for i := range *values {
		each(&(*values)[i])
	}
}
