package document

import (
	"hash/maphash"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fate is what becomes of one entry of a collection. A list of fates has every old
// entry and every new one, in the order in which they are written.
type fate struct {
	action action
	// old is the entry's index in the file. An added entry has none.
	old        int
	key, value *yaml.Node
	// change is what the caller set at or below the entry, if that is known.
	change *change
	// like is a neighbour in the file whose quotes and style the value is to follow.
	like *yaml.Node
}

type action int

const (
	kept action = iota
	changed
	removed
	added
	// An item that changes its place has two fates, one at each place.
	movedOut
	movedIn
)

// stays reports whether the entry is in the file at this place, both before and after.
func (f fate) stays() bool { return f.action == kept || f.action == changed }

func (f fate) arrives() bool { return f.action == added || f.action == movedIn }

func (f fate) leaves() bool { return f.action == removed || f.action == movedOut }

// align returns the fates that turn one collection into another of its kind, and keep as
// many entries as they can.
func align(old, want *yaml.Node) []fate {
	var fates []fate
	if IsMapping(old) {
		fates = alignPairs(old, Pairs(want))
	} else {
		fates = alignItems(Items(old), Items(want))
	}
	// New values follow the last kept entry whose quotes or brackets in the file differ from
	// the caller's. In a list in brackets they follow the last kept item in any case.
	var like *yaml.Node
	for _, f := range fates {
		if f.action != kept {
			continue
		}
		_, value := entry(old, f.old)
		value = resolve(value)
		if isFlow(old) && IsSequence(old) || !sameStyle(value, f.value) {
			like = value
		}
	}
	for i, f := range fates {
		if f.action != movedIn {
			fates[i].like = like
		}
	}
	return fates
}

// alignPairs leaves the keys in the file's order. A new key follows the one that is before it in want.
func alignPairs(old *yaml.Node, want []Pair) []fate {
	index := make(map[string]int, entries(old))
	for i := range entries(old) {
		if key, _ := entry(old, i); key.Tag != mergeTag {
			index[resolve(key).Value] = i
		}
	}
	values := make([]*yaml.Node, entries(old))
	after, previous := map[int][]fate{}, -1
	for _, pair := range want {
		i, found := index[pair.Key.Value]
		if found && values[i] == nil && equal(old.Content[2*i], pair.Key) {
			values[i], previous = pair.Value, i
		} else {
			after[previous] = append(after[previous], fate{action: added, key: pair.Key, value: pair.Value})
		}
	}
	fates := after[-1]
	for i, value := range values {
		fates = append(fates, fateInPlace(i, old.Content[2*i+1], value))
		fates = append(fates, after[i]...)
	}
	return fates
}

// fateInPlace returns the fate of the i'th entry, which keeps its place unless want is nil.
func fateInPlace(i int, old, want *yaml.Node) fate {
	switch {
	case want == nil:
		return fate{action: removed, old: i}
	case equal(old, want):
		return fate{action: kept, old: i, value: want}
	}
	return fate{action: changed, old: i, value: want}
}

func alignItems(old, want []*yaml.Node) []fate {
	matches, taken := matchEqualItems(old, want)
	var fates []fate
	nextOld, nextWant := 0, 0
	// between adds the fates of the items between two that stay.
	between := func(oldEnd, wantEnd int) {
		var oldOnly, wantOnly []int
		for i := nextOld; i < oldEnd; i++ {
			if !taken[i] {
				oldOnly = append(oldOnly, i)
			}
		}
		for j := nextWant; j < wantEnd; j++ {
			if matches[j] < 0 {
				wantOnly = append(wantOnly, j)
			}
		}
		leave := func(end int) {
			for ; nextOld < end; nextOld++ {
				f := fate{action: removed, old: nextOld}
				if taken[nextOld] {
					f.action = movedOut
				}
				fates = append(fates, f)
			}
		}
		oldIndex := matchChangedItems(old, want, oldOnly, wantOnly)
		for j := nextWant; j < wantEnd; j++ {
			switch i, found := oldIndex[j]; {
			case found:
				leave(i)
				fates = append(fates, fateInPlace(i, old[i], want[j]))
				nextOld++
			case matches[j] >= 0:
				fates = append(fates, fate{action: movedIn, old: matches[j], value: want[j]})
			default:
				fates = append(fates, fate{action: added, value: want[j]})
			}
		}
		leave(oldEnd)
	}
	for _, j := range longestIncreasing(matches) {
		between(matches[j], j)
		fates = append(fates, fate{action: kept, old: matches[j], value: want[j]})
		nextOld, nextWant = matches[j]+1, j+1
	}
	between(len(old), len(want))
	return fates
}

// matchEqualItems returns, for each wanted item, the index of an old one that is equal to it, or
// -1. The very same node comes before one that is only equal, and none is taken twice.
func matchEqualItems(old, want []*yaml.Node) (matches []int, taken []bool) {
	matches, taken = slices.Repeat([]int{-1}, len(want)), make([]bool, len(old))
	index := make(map[*yaml.Node]int, len(old))
	for i, item := range slices.Backward(old) {
		index[item] = i
	}
	for j, item := range want {
		if i, found := index[item]; found && !taken[i] {
			matches[j], taken[i] = i, true
		}
	}
	seed, free := maphash.MakeSeed(), map[uint64][]int{}
	for i, item := range old {
		if !taken[i] {
			sum := fingerprint(seed, item)
			free[sum] = append(free[sum], i)
		}
	}
	for j, item := range want {
		if matches[j] >= 0 {
			continue
		}
		sum := fingerprint(seed, item)
		if same := free[sum]; len(same) > 0 && equal(old[same[0]], item) {
			matches[j], taken[same[0]] = same[0], true
			free[sum] = same[1:]
		}
	}
	return matches, taken
}

// fingerprint is the same for nodes that are [equal].
func fingerprint(seed maphash.Seed, n *yaml.Node) uint64 {
	sum := maphash.String(seed, Text(n)) + maphash.Comparable(seed, IsString(n)) + 3*maphash.String(seed, n.ShortTag())
	for _, pair := range Pairs(n) {
		sum += maphash.Comparable(seed, [2]uint64{fingerprint(seed, pair.Key), fingerprint(seed, pair.Value)})
	}
	for _, item := range Items(n) {
		sum = maphash.Comparable(seed, [2]uint64{sum, fingerprint(seed, item)})
	}
	return sum
}

// longestIncreasing returns the indexes of a longest increasing subsequence, which leaves out negative values.
func longestIncreasing(values []int) []int {
	var ends []int // ends[k] is the index of the least value that ends a subsequence of length k+1
	previous := make([]int, len(values))
	for i, value := range values {
		if value < 0 {
			continue
		}
		k := sort.Search(len(ends), func(k int) bool { return values[ends[k]] > value })
		if k > 0 {
			previous[i] = ends[k-1]
		}
		if k == len(ends) {
			ends = append(ends, i)
		}
		ends[k] = i
	}
	for k := len(ends) - 1; k > 0; k-- {
		ends[k-1] = previous[ends[k]]
	}
	return ends
}

// matchChangedItems pairs the items that only want has with those that only old has, where
// the two have the same [itemName]. It maps an index in want to one in old, and no two pairs cross.
func matchChangedItems(old, want []*yaml.Node, oldOnly, wantOnly []int) map[int]int {
	if len(oldOnly) == 0 || len(wantOnly) == 0 {
		return nil
	}
	named := map[string]int{}
	for _, i := range slices.Backward(oldOnly) {
		named[itemName(old[i])] = i
	}
	oldIndex, last := map[int]int{}, -1
	for _, j := range wantOnly {
		if i, found := named[itemName(want[j])]; found && i > last {
			oldIndex[j], last = i, i
		}
	}
	return oldIndex
}

// itemName returns what an item keeps when its value changes: the name of an argument,
// the key of a taint, or the text before the = of a flag or a label.
func itemName(n *yaml.Node) string {
	name, _, _ := strings.Cut(Text(n), "=")
	return name + Text(Get(n, "name")) + Text(Get(n, "key"))
}

// sameStyle reports whether two equal nodes have the same quotes and brackets.
func sameStyle(a, b *yaml.Node) bool {
	return a == b || a.Style == b.Style && slices.EqualFunc(a.Content, b.Content, sameStyle)
}
