package branch_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/testing/check"
)

// A formula is a condition over five unknowns with its truth table, which has a bit for each path.
type formula struct {
	branch.Condition
	table uint32
}

func formulas(l *branch.Logic, seed uint64) []formula {
	all := []formula{{branch.Always, 1<<32 - 1}, {branch.Never, 0}}
	for _, table := range []uint32{0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000} {
		all = append(all, formula{l.Unknown(), table})
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for range 60 {
		a, b, c := all[random.IntN(len(all))], all[random.IntN(len(all))], all[random.IntN(len(all))]
		all = append(all, []formula{
			{l.And(a.Condition, b.Condition), a.table & b.table},
			{l.Or(a.Condition, b.Not()), a.table | ^b.table},
			{l.If(a.Condition, b.Condition, c.Condition), a.table&b.table | ^a.table&c.table},
		}[random.IntN(3)])
	}
	return all
}

func TestConditionsAgreeWithTruthTables(t *testing.T) {
	for seed := range uint64(20) {
		l := branch.NewLogic(new(limit.Meter))
		all := formulas(l, seed)
		for _, a := range all {
			for _, b := range all {
				isRight := (a.Condition == b.Condition) == (a.table == b.table) &&
					l.Implies(a.Condition, b.Condition) == (a.table&^b.table == 0) &&
					l.And(l.Within(a.Condition, b.Condition), b.Condition) == l.And(a.Condition, b.Condition)
				if !isRight {
					t.Fatalf("seed %d: the conditions of %032b and %032b", seed, a.table, b.table)
				}
			}
		}
	}
}

func TestOutcomesPartThePaths(t *testing.T) {
	for seed := range uint64(50) {
		l := branch.NewLogic(new(limit.Meter))
		asked := formulas(l, seed)[60:]
		search, covered := branch.NewSearch(l), uint32(0)
		for o := range search.Outcomes() {
			paths := uint32(1<<32 - 1)
			for _, f := range asked {
				if o.Holds(f.Condition) {
					paths &= f.table
				} else {
					paths &^= f.table
				}
			}
			if paths == 0 || paths&covered != 0 {
				t.Fatalf("seed %d: an outcome has the paths %032b after %032b", seed, paths, covered)
			}
			covered |= paths
		}
		check.Equal(t, covered, 1<<32-1)
		check.Equal(t, search.Coverage(), branch.Complete)
	}
}

// Two values are set under the same forty conditions. The first arm of the second is reached only
// if none of them holds, though each has been seen to hold and to fail long before.
func TestEveryArmIsReached(t *testing.T) {
	l := branch.NewLogic(new(limit.Meter))
	count, last := branch.Of(0), branch.Of(-1)
	for i := range 40 {
		c := l.Unknown()
		count = branch.Either(l, c, branch.Map(count, func(n int) int { return n + 1 }), count)
		last = branch.Either(l, c, branch.Of(i), last)
	}
	search, seen := branch.NewSearch(l), map[int]bool{}
	for o := range search.Outcomes() {
		count.On(o)
		seen[last.On(o)] = true
	}
	check.Equal(t, len(seen), 41)
	check.Equal(t, search.Coverage(), branch.EverySide)
}

func TestAHeavyValueHasASketchAndKeepsItsOutcomes(t *testing.T) {
	l := branch.NewLogic(new(limit.Meter))
	sum := branch.Of(0)
	for i := range 6 {
		sum = branch.Either(l, l.Unknown(), branch.Map(sum, func(n int) int { return n + 1<<i }), sum)
	}
	_, isFew := sum.Cases(l, branch.Always)
	check.Equal(t, isFew, false)

	sum = branch.Summarise(l, sum, branch.Always, func([]int) int { return -1 })
	cases, _ := sum.Cases(l, branch.Always)
	check.Equal(t, cases, []branch.Case[int]{{Value: -1}})
	var sums []int
	for o := range branch.NewSearch(l).Outcomes() {
		sums = append(sums, sum.On(o))
	}
	slices.Sort(sums)
	check.Equal(t, len(slices.Compact(sums)), 64)
}

func TestListsShareNoChange(t *testing.T) {
	start, _ := branch.ListOf(1).Append(2, 3)
	first, copied := start.Append(4)
	check.Equal(t, copied, 1)
	second, _ := start.Append(5)
	check.Equal(t, [][]int{start.Items(), first.Items(), second.Items()}, [][]int{{1, 2, 3}, {1, 2, 3, 4}, {1, 2, 3, 5}})
}
