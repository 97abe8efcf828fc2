package laws

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// subject is a file of one launcher.
type subject struct {
	file string
	// around has the files that are only read.
	around [][]byte
	// encodings are those that the launcher takes, besides plain UTF-8 with LF.
	encodings []encoding
	edit      func(file []byte) (edited []byte, deferred nodemeta.Spec, err error)
	// read returns each Node of a file, in order.
	read func(t *testing.T, file []byte) []node
}

var launchers = []struct {
	name string
	draw func(*scene) subject
}{
	{"kubeadm", drawKubeadm}, {"nodeadm", drawNodeadm}, {"eks", drawArgument},
	{"bottlerocket", drawBottlerocket}, {"k3s", drawK3s}, {"script", drawScript},
}

var remark = regexp.MustCompile(`# remark \d+\.`)

// holds checks the law for one drawn edit, and reports whether the edit was made.
func holds(t *testing.T, launcher int, data []byte) bool {
	s := drawScene(t, &dice{data: data})
	sub := launchers[launcher].draw(s)
	sub.file = s.spell(sub.file)
	if s.listsCloudTaint && (s.options.KeepRegistered || len(sub.around) > 0) {
		s.mayRefuse(neverRegistered)
	}
	saved := pick(s.dice, append([]encoding{plain, plain}, sub.encodings...)...)
	file, edited := saved.encode(sub.file), []byte(nil)
	defer func() {
		if t.Failed() {
			t.Logf("%s on %s, %s, with %+v and the sources\n%s\nturns\n%s\ninto\n%s\nbeside %s",
				launchers[launcher].name, s.minor, saved.name, s.options, strings.Join(s.sources, "\n---\n"), sub.file, edited, sub.around)
		}
	}()
	out, deferred, err := sub.edit(file)
	check.Equal(t, string(file), string(saved.encode(sub.file)))
	if err != nil && len(out) == 0 && s.isDocumented(err) {
		return false
	}
	check.NoError(t, err)
	edited = saved.decode(t, out)

	for _, s.condition = range []bool{true, false} {
		before, after := sub.read(t, []byte(sub.file)), sub.read(t, edited)
		if len(before) != len(after) || len(before) == 0 {
			t.Fatalf("%d Nodes became %d", len(before), len(after))
		}
		overflow := entries{}
		for i := range before {
			maps.Copy(overflow, s.compare(t, before[i], after[i]))
		}
		check.Equal(t, union(deferred.Labels), union(s.deferred, overflow))
	}
	check.Contains(t, string(edited), remark.FindAllString(sub.file, -1)...)
	again, _, err := sub.edit(out)
	check.NoError(t, err)
	check.Equal(t, string(saved.decode(t, again)), string(edited))
	return true
}

// compare holds one Node to the law. It returns the labels for which the Node had no room.
func (s *scene) compare(t *testing.T, before, after node) (overflow entries) {
	t.Helper()
	want := s.wanted(before, after)
	overflow = entries{}
	for key, value := range want {
		if _, has := after.final[key]; !has && after.limited && strings.HasPrefix(key, bulkPrefix) {
			overflow[key] = value
			delete(want, key)
		}
	}
	if len(overflow) > 0 && s.options.Gate.Key != "" && !before.ungated {
		want[gate+":NoSchedule"] = ""
	}
	check.Equal(t, after.final, want)
	check.Equal(t, after.torn, false)
	check.Equal(t, after.others, before.others)
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(before.first)), s.startup) {
		_, stays := want[key]
		if _, early := after.first[key]; stays && !early {
			t.Errorf("the Node gets %s only after it has registered", key)
		}
	}
	if after.limited && (after.longestValue > 1024 || after.longestList > 100) {
		t.Errorf("Cluster API refuses a value of %d characters, or a list of %d items", after.longestValue, after.longestList)
	}
	return overflow
}

// wanted returns what the edited file must list for a Node.
func (s *scene) wanted(before, after node) entries {
	want := union(before.meant, before.final, s.set)
	for _, rival := range before.rivals {
		for key, value := range rival {
			_, set := s.set[key]
			if _, meant := want[key]; meant && !set && after.final[key] == value {
				want[key] = value
			}
		}
	}
	returned := entries{}
	for key, value := range before.mayReturn {
		if got, has := after.final[key]; has && got == value {
			returned[key] = value
		}
	}
	want = union(returned, want)
	if s.options.KeepRegistered {
		want = union(before.final, s.set)
	}
	if s.options.ReplaceTaints {
		maps.DeleteFunc(want, func(key, _ string) bool {
			_, set := s.set[key]
			return !set && strings.Contains(key, ":")
		})
	}
	if before.ungated {
		delete(want, gate+":NoSchedule")
	}
	for _, key := range s.removed {
		delete(want, key)
	}
	// The API server refuses a Node that has the cloud provider's taint from the list and from
	// its kubelet. Where the kubelet may not add it, only the file's author can tell.
	_, listed := before.final[cloudTaint]
	if _, meant := union(before.meant, returned)[cloudTaint]; meant && !s.options.KeepRegistered {
		listed = true
	}
	inDoubt := before.cloud == mayAdd || before.cloud == adds && s.options.Windows
	if before.cloud != addsNot && (!inDoubt || !listed) {
		delete(want, cloudTaint)
	}
	return want
}

func seed(launcher, n int) []byte {
	data := make([]byte, 256)
	random := rand.New(rand.NewPCG(uint64(launcher), uint64(n)))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// mostRounds plays rounds until one fails. A round reports whether it had something to check.
func mostRounds(t *testing.T, rounds int, round func(n int) bool) {
	t.Helper()
	checked := 0
	for n := 0; n < rounds && !t.Failed(); n++ {
		if round(n) {
			checked++
		}
	}
	if !t.Failed() && checked < rounds*2/3 {
		t.Errorf("only %d of %d rounds gave a result", checked, rounds)
	}
}

func TestEveryEditKeepsTheLaw(t *testing.T) {
	for i, launcher := range launchers {
		t.Run(launcher.name, func(t *testing.T) {
			mostRounds(t, 250, func(n int) bool { return holds(t, i, seed(i, n)) })
		})
	}
}

func FuzzEveryEditKeepsTheLaw(f *testing.F) {
	for i := range launchers {
		f.Add(uint8(i), seed(i, -1))
	}
	f.Fuzz(func(t *testing.T, launcher uint8, data []byte) { holds(t, int(launcher)%len(launchers), data) })
}
