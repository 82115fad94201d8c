package check

import (
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
)

// assign turns "a.b[i] = v" into "a = a with b as (a.b with i as v)", so that
// the checks of each type on the way hold, and no other holder sees a change.
func (c *checker) assign(s *syntax.Assign) Stmt {
	var keys Block
	target := c.place(s.Target, &keys)
	t := target.Info().Type
	if index, ok := target.(*Index); ok && index.X.Info().Type.Kind == types.Map {
		if t = index.X.Info().Type.Elem; s.Op != "" {
			c.fault(s.OpPos, "write m[key] = (m[key] ?? 0) "+s.Op+" ...", "the key may be absent")
			return nil
		}
	}
	var updated Expr
	if s.Op == "" {
		updated = c.want(s.Value, t, "this place holds")
	} else {
		updated = c.coerce(s.Value.Start(), c.operateOn(s.Op, s.OpPos, target, s.Value), t, "this place holds")
	}
	for {
		var whole, key Expr
		switch part := target.(type) {
		case *Local:
			part.Variable.Updated = part.Variable.Updated || isUpdate(updated)
			return append(keys, &Set{part.Variable, updated})
		case *Field:
			whole, key = part.X, &Const{Typed{part.Pos, types.IntType}, int64(part.Index)}
		case *Index:
			whole, key = part.X, part.Key
		default:
			return nil
		}
		target, updated = whole, c.verified(&With{Typed{key.Info().Pos, whole.Info().Type}, whole, key, updated})
	}
}

func isUpdate(x Expr) bool {
	switch x := x.(type) {
	case *Convert:
		return isUpdate(x.X)
	case *With:
		return true
	case *LibraryCall:
		return x.Name == "remove"
	}
	return false
}

// within checks a place whose part is assigned to. There, a map's entry is not optional:
// an absent list or map is an empty one, and an absent record is an error.
func (c *checker) within(written syntax.Expr, keys *Block) Expr {
	whole := c.place(written, keys)
	if index, ok := whole.(*Index); ok && index.X.Info().Type.Kind == types.Map {
		index.Type = index.X.Info().Type.Elem
	}
	return whole
}

// place checks what is assigned to. Each key is worked out once, into a variable added to keys.
func (c *checker) place(written syntax.Expr, keys *Block) Expr {
	switch x := written.(type) {
	case *syntax.Name:
		target := c.variable(x)
		if local, ok := target.(*Local); ok && !local.Variable.mutable {
			return c.fault(x.Pos, "declare it with var; for a parameter, copy it first with var", "%s cannot be changed", x.Text)
		}
		return target
	case *syntax.Select:
		return c.field(c.within(x.X, keys), x.Name)
	case *syntax.Index:
		target := c.indexOf(c.within(x.X, keys), x.Index)
		if index, ok := target.(*Index); ok {
			if index.X.Info().Type.Kind == types.Bytes {
				return c.fault(x.Pos, "join slices with +", "bytes cannot be changed")
			}
			_, isConst := index.Key.(*Const)
			if _, isLocal := index.Key.(*Local); !isLocal && !isConst {
				key := &Variable{Type: index.Key.Info().Type}
				*keys, index.Key = append(*keys, &Let{key, index.Key}), &Local{*index.Key.Info(), key}
			}
		}
		return target
	}
	return c.fault(written.Start(), "assign to a var, or to a field or item of one", "this cannot be assigned to")
}
