package nodemeta

import "slices"

// statement is one source's word on one key.
type statement struct {
	key     Key
	value   string
	source  int32 // an index into Merged.sources, so also the precedence
	line    int32
	startup bool
	remove  bool
	// anyEffect marks the three statements of a removal without an effect.
	anyEffect bool
}

func (s *Source) size() int {
	return len(s.Spec.Labels) + len(s.Spec.Annotations) + len(s.Spec.Taints) + len(s.Spec.StartupTaints) + len(s.Remove)
}

func (s *Source) appendSettings(list []statement, source int) []statement {
	set := func(k Key, value string, startup bool) {
		list = append(list, statement{key: k, value: value, startup: startup, source: int32(source), line: int32(s.lines[k])})
	}
	for name, value := range s.Spec.Labels {
		set(Key{Kind: Label, Name: name}, value, false)
	}
	for name, value := range s.Spec.Annotations {
		set(Key{Kind: Annotation, Name: name}, value, false)
	}
	for _, t := range s.Spec.Taints {
		set(TaintKey(t), t.Value, false)
	}
	for _, t := range s.Spec.StartupTaints {
		set(TaintKey(t), t.Value, true)
	}
	return list
}

func (s *Source) appendRemovals(list []statement, source int) []statement {
	for _, k := range s.Remove {
		for _, each := range k.expand() {
			list = append(list, statement{key: each, remove: true, anyEffect: each != k, source: int32(source), line: int32(s.lines[k])})
		}
	}
	return list
}

// sortStatements orders by key and, within a key, keeps the order given.
func sortStatements(list []statement) {
	// Moving indexes is far cheaper than moving statements.
	order := make([]int32, len(list))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		if c := compareKeys(&list[a].key, &list[b].key); c != 0 {
			return c
		}
		return int(a - b)
	})
	// Follow each cycle of the permutation, marking the places that are done.
	for start := range list {
		first, to := list[start], start
		for from := int(order[to]); from != start; from = int(order[to]) {
			list[to], order[to], to = list[from], int32(to), from
		}
		list[to], order[to] = first, int32(to)
	}
}
