package eval

import (
	"slices"

	"github.com/ael-lang/ael/core/lang/check"
)

// A path names a variable, or a part of one. A record's key is the index of its field.
type path struct {
	variable *check.Variable
	keys     []check.Expr
}

// pathOf has no variable if checked is anything else. It looks through "?? []" and "?? {}".
func pathOf(checked check.Expr) (p path) {
	switch x := checked.(type) {
	case *check.Local:
		p.variable = x.Variable
	case *check.Field:
		p = pathOf(x.X)
		p.keys = append(p.keys, &check.Const{Value: int64(x.Index)})
	case *check.Index:
		p = pathOf(x.X)
		p.keys = append(p.keys, x.Key)
	case *check.Binary:
		list, isList := x.Y.(*check.MakeList)
		entries, isMap := x.Y.(*check.MakeMap)
		if x.Op == "??" && (isList && len(list.Items) == 0 || isMap && len(entries.Pairs) == 0) {
			p = pathOf(x.X)
		}
	}
	return p
}

// is says whether checked is sure to read the same place.
func (p path) is(checked check.Expr) bool {
	other := pathOf(checked)
	return other.variable == p.variable && slices.EqualFunc(p.keys, other.keys, func(a, b check.Expr) bool {
		if constant, ok := a.(*check.Const); ok {
			same, ok := b.(*check.Const)
			return ok && constant.Value == same.Value
		}
		this, isLocal := a.(*check.Local)
		that, isLocalToo := b.(*check.Local)
		return isLocal && isLocalToo && this.Variable == that.Variable
	})
}
