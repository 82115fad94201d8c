package shape

import "slices"

// A place is one union at one offset.
type place struct {
	union *Shape
	at    int
}

// A choice is the option that fits at a place, or nil.
type choice struct {
	option *Shape
	end    int
	edits  bool
}

func (c *checker) union(s *Shape, at int) int {
	kind := kindAt(c.data[at])
	var only *Shape
	for _, option := range s.Options {
		if option.takes(kind) {
			if only != nil {
				return c.contested(s, at, kind)
			}
			only = option
		}
	}
	if only == nil {
		return c.fail(wrongKind, s, at, 0)
	}
	return c.value(only, at)
}

// contested checks a value whose kind alone does not decide the option.
// Choices made during a trial are remembered, or unions inside unions would
// take time exponential in their depth.
func (c *checker) contested(s *Shape, at int, kind Kind) int {
	chosen, known := c.choices[place{s, at}]
	if !known {
		chosen = c.choose(s, at, kind)
		if c.trials > 0 && (kind == Record || kind == List) {
			if c.choices == nil {
				c.choices = map[place]choice{}
			}
			c.choices[place{s, at}] = chosen
		}
	}
	if chosen.option == nil {
		return c.fail(noOption, s, at, 0)
	}
	if chosen.edits && c.mayEdit() {
		chosen.end = c.value(chosen.option, at)
	}
	if !known && c.trials == 0 && chosen.end != failed {
		c.choices = nil
	}
	return chosen.end
}

func (c *checker) choose(s *Shape, at int, kind Kind) choice {
	for _, option := range s.Options {
		if !option.takes(kind) {
			continue
		}
		before := c.editsPutOff
		if end := c.try(option, at); end != failed {
			return choice{option: option, end: end, edits: c.editsPutOff > before}
		}
	}
	return choice{}
}

// try checks a value without changing it.
func (c *checker) try(s *Shape, at int) int {
	c.trials++
	end := c.value(s, at)
	c.trials--
	return end
}

// takes reports whether some JSON value of that kind could fit.
func (s *Shape) takes(kind Kind) bool {
	switch s = s.Resolve(); s.Kind {
	case Any:
		return true
	case Int:
		return kind == Number
	case Bytes:
		return kind == Text
	case Union:
		return slices.ContainsFunc(s.Options, func(option *Shape) bool { return option.takes(kind) })
	}
	return s.Kind == kind
}

// Alternatives returns a union's options, resolved and with inner unions laid
// flat. Any other shape is its own one alternative.
func (s *Shape) Alternatives() []*Shape {
	if s = s.Resolve(); s.Kind != Union {
		return []*Shape{s}
	}
	var all []*Shape
	for _, option := range s.Options {
		all = append(all, option.Alternatives()...)
	}
	return all
}

// narrow replaces a fault of the kind noOption with that of the option which
// the writer most likely meant. It reports whether there is one.
func (c *checker) narrow() bool {
	whole := c.fault
	options := slices.DeleteFunc(whole.shape.Alternatives(), func(option *Shape) bool { return !option.takes(kindAt(c.data[whole.at])) })
	if c.data[whole.at] != '{' {
		return c.furthest(options, whole)
	}
	given := map[string]int{}
	for name, at := range entries(c.data, whole.at) {
		given[string(name)] = at
	}
	var best *Shape
	bestScore, tags, tagAt := 0, []*Shape(nil), failed
	for _, option := range options {
		if tag, at := c.wrongTag(option, given); tag != nil {
			if tags = append(tags, tag); len(tags) == 1 || at == tagAt {
				tagAt = at
			} else {
				tagAt = failed
			}
		} else if score := likeness(option, given); best == nil || score > bestScore {
			best, bestScore = option, score
		}
	}
	switch {
	case best != nil && bestScore >= 0:
		return c.try(best, whole.at) == failed
	case best == nil && tagAt != failed:
		c.fail(notListed, &Shape{Kind: Union, Options: tags}, tagAt, 0)
		return true
	}
	c.fault = whole
	return false
}

// furthest takes the fault of the option that fits for longest, if any gets inside the value.
func (c *checker) furthest(options []*Shape, whole fault) bool {
	best := whole
	for _, option := range options {
		if c.try(option, whole.at) == failed && c.fault.at > best.at {
			best = c.fault
		}
	}
	c.fault = best
	return best != whole
}

// wrongTag finds a field with a constant type, and another value given for it.
func (c *checker) wrongTag(option *Shape, given map[string]int) (*Shape, int) {
	for _, field := range option.Fields {
		if at, ok := given[field.Name]; ok && len(field.Shape.Enum) == 1 && c.try(field.Shape, at) == failed {
			return field.Shape, at
		}
	}
	return nil, failed
}

// likeness is negative when nothing given belongs to the option.
func likeness(option *Shape, given map[string]int) int {
	score := -1
	for _, field := range option.Fields {
		if _, ok := given[field.Name]; ok && len(field.Shape.Enum) == 1 {
			score += len(given)
		} else if ok {
			score++
		}
	}
	return score
}
