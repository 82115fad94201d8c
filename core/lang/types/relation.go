package types

// A Relation says what it takes to use a value of one type as another.
type Relation uint8

// The relations, from the cheapest.
const (
	// Fits needs nothing.
	Fits Relation = iota
	// Verified needs the target's own capacity and checks. Its parts fit.
	Verified
	// Recoded needs the value to be built again, with every check.
	Recoded
	// Unrelated is a fault.
	Unrelated
)

// Relate compares two types. Records of different names are unrelated, while
// a record with no name relates to any that has the same fields.
func Relate(from, to *Type) Relation { return relater{}.relate(from, to) }

// A relater remembers pairs of records, since a type may repeat a part many times, or contain itself.
type relater map[[2]*Type]Relation

func (r relater) relate(from, to *Type) Relation {
	switch {
	case from == to || from.Kind == Invalid || to.Kind == Invalid:
		return Fits
	case to.Kind == Optional && from.Kind == None:
		return Fits
	case to.Kind == Optional:
		return max(r.relate(from.Present(), to.Elem), own(from, to))
	case to.Kind == JSON && from.Kind != JSON && from.IsData():
		return Recoded
	case from.Kind != to.Kind || to.Kind == Handle:
		return Unrelated
	case to.Kind == List || to.Kind == Map:
		return max(asPart(r.relate(from.Elem, to.Elem)), own(from, to))
	case to.Kind == Record:
		pair := [2]*Type{from, to}
		if _, known := r[pair]; !known {
			r[pair] = Recoded
			r[pair] = r.records(from, to)
		}
		return r[pair]
	}
	return own(from, to)
}

func own(from, to *Type) Relation {
	if to.Checked && from.Shape != to.Shape || to.Capacity > 0 && (from.Capacity == 0 || from.Capacity > to.Capacity) {
		return Verified
	}
	return Fits
}

func asPart(relation Relation) Relation {
	if relation == Verified {
		return Recoded
	}
	return relation
}

func (r relater) records(from, to *Type) Relation {
	if from.Name != "" && to.Name != "" && from.Name != to.Name {
		return Unrelated
	}
	relation := own(from, to)
	if len(from.Fields) != len(to.Fields) || from.Rest != to.Rest {
		relation = Recoded
	}
	for _, field := range from.Fields {
		if to.Rest == nil && to.Field(field.Name) < 0 {
			return Unrelated
		}
	}
	for i, field := range to.Fields {
		at := from.Field(field.Name)
		if at < 0 && field.Default == nil && !field.Omittable {
			return Unrelated
		}
		if at != i {
			relation = max(relation, Recoded)
		}
		if at >= 0 {
			relation = max(relation, asPart(r.relate(from.Fields[at].Type, field.Type)))
		}
	}
	return relation
}
