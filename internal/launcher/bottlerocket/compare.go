package bottlerocket

import "slices"

// sameBesideTables reports whether two tables at a path hold the same, but for our two
// tables. Those that lead to ours may be missing from either.
func sameBesideTables(a, b *value, path []string) bool {
	way := []string{"settings", "kubernetes"}
	if len(path) == len(way) {
		return slices.EqualFunc(a.without(labelsTable, taintsTable), b.without(labelsTable, taintsTable), sameValue)
	}
	next := way[len(path)]
	return slices.EqualFunc(a.without(next), b.without(next), sameValue) && sameBesideTables(a.get(next), b.get(next), way[:len(path)+1])
}

// without returns the members of a table, which may be nil, less those with the keys.
func (v *value) without(keys ...string) []*value {
	if v == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.members), func(m *value) bool { return slices.Contains(keys, m.key) })
}

func sameValue(a, b *value) bool {
	return a.form == b.form && a.key == b.key && a.text == b.text && slices.EqualFunc(a.members, b.members, sameValue)
}
