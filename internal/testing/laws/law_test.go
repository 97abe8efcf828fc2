package laws

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// scene is what one edit is given, besides its file.
type scene struct {
	*dice
	minor   string
	version version.Minor
	options kubeletargs.Options
	sources []string
	merged  *nodemeta.Merged

	// The oracle's own account of the sources.
	set, deferred entries
	removed       []string
	startup       []string
}

// subject is a file of one launcher.
type subject struct {
	file string
	// encodings are those that the launcher takes, besides plain UTF-8 with LF.
	encodings []encoding
	edit      func(file []byte) (edited []byte, deferred nodemeta.Spec, err error)
	// read returns each Node of a file, in order.
	read func(t *testing.T, file []byte) []node
	// mayRefuse has words of the errors that are right for some sources.
	mayRefuse []string
}

var launchers = []struct {
	name string
	draw func(*scene) subject
}{{"kubeadm", drawKubeadm}, {"nodeadm", drawNodeadm}, {"eks", drawScript}, {"bottlerocket", drawBottlerocket}, {"k3s", drawK3s}}

const gate = "example.com/gate"

func drawScene(t *testing.T, d *dice) *scene {
	s := &scene{dice: d, minor: pick(d, "1.34", "1.30", "1.22"), set: entries{}, deferred: entries{}}
	s.version = version.MustParse(s.minor)
	o := &s.options
	o.Defer, o.KeepRegistered, o.Templated, o.Windows = d.flip(), d.roll(3) == 2, d.rarely(), d.rarely()
	d.labels, d.placeholders = labelKeys, o.Templated
	wanted := labelKeys
	if d.rarely() {
		o.AllowLabels, d.labels = []string{restricted}, append(slices.Clip(labelKeys), restricted)
	}
	if o.Defer || o.AllowLabels != nil {
		wanted = append(slices.Clip(labelKeys), restricted)
	}

	var labels, taints, startup, removedLabels, removedTaints []string
	for _, key := range slices.Concat(d.some(wanted), d.some(taintKeys)) {
		value, isTaint := d.value(), strings.Contains(key, ":")
		switch remove := d.roll(3) == 2; {
		case remove && isTaint:
			s.removed, removedTaints = append(s.removed, key), append(removedTaints, key)
		case remove:
			s.removed, removedLabels = append(s.removed, key), append(removedLabels, key)
		case key == restricted && o.AllowLabels == nil:
			s.deferred[key], labels = value, append(labels, fmt.Sprintf("%s: %q", key, value))
		case !isTaint:
			s.set[key], labels = value, append(labels, fmt.Sprintf("%s: %q", key, value))
		case d.rarely():
			s.set[key], s.startup, startup = value, append(s.startup, key), append(startup, strings.Replace(key, ":", "="+value+":", 1))
		default:
			s.set[key], taints = value, append(taints, strings.Replace(key, ":", "="+value+":", 1))
		}
	}
	join := func(items []string) string { return strings.Join(items, ", ") }
	s.sources = []string{fmt.Sprintf("labels: {%s}\ntaints: [%s]\nstartupTaints: [%s]\nremove: {labels: [%s], taints: [%s]}",
		join(labels), join(taints), join(startup), join(removedLabels), join(removedTaints))}
	syncOnly := o.Defer && d.rarely()
	if syncOnly {
		s.sources = append(s.sources, "syncOnly: true\nlabels: {a: live}\ntaints: [live:NoExecute]\nremove: {labels: [b]}")
	}
	if o.Defer && d.flip() {
		o.Gate, o.AlwaysGate = corev1.Taint{Key: gate, Effect: corev1.TaintEffectNoSchedule}, d.rarely()
		if o.AlwaysGate || syncOnly || len(s.deferred) > 0 {
			s.set[gate+":NoSchedule"], s.startup = "", append(s.startup, gate+":NoSchedule")
		}
	}
	s.merged = check.Merged(t, s.sources...)
	return s
}

var remark = regexp.MustCompile(`# remark \d+\.`)

// holds checks the law for one drawn edit, and reports whether the edit was made.
func holds(t *testing.T, launcher int, data []byte) bool {
	s := drawScene(t, &dice{data: data})
	sub := launchers[launcher].draw(s)
	saved := pick(s.dice, append([]encoding{plain, plain}, sub.encodings...)...)
	file, edited := saved.encode(sub.file), []byte(nil)
	defer func() {
		if t.Failed() {
			t.Logf("%s on %s, %s, with %+v and the sources\n%s\nturns\n%s\ninto\n%s", launchers[launcher].name, s.minor, saved.name, s.options, strings.Join(s.sources, "\n---\n"), sub.file, edited)
		}
	}()
	out, deferred, err := sub.edit(file)
	check.Equal(t, string(file), string(saved.encode(sub.file)))
	if err != nil && out == nil && slices.ContainsFunc(sub.mayRefuse, func(words string) bool { return strings.Contains(err.Error(), words) }) {
		return false
	}
	check.NoError(t, err)
	check.Equal(t, entries(deferred.Labels), s.deferred)
	edited = saved.decode(t, out)

	before, after := sub.read(t, []byte(sub.file)), sub.read(t, edited)
	if len(before) != len(after) || len(before) == 0 {
		t.Fatalf("%d Nodes became %d", len(before), len(after))
	}
	for i := range before {
		s.compare(t, before[i], after[i])
	}
	check.Contains(t, string(edited), remark.FindAllString(sub.file, -1)...)
	again, _, err := sub.edit(out)
	check.NoError(t, err)
	check.Equal(t, string(saved.decode(t, again)), string(edited))
	return true
}

// compare holds one Node to the law.
func (s *scene) compare(t *testing.T, before, after node) {
	t.Helper()
	want := union(before.meant, before.final, s.set)
	for key, value := range before.rivals {
		_, set := s.set[key]
		if _, meant := want[key]; meant && !set && after.final[key] == value {
			want[key] = value
		}
	}
	if s.options.KeepRegistered {
		want = union(before.final, s.set)
	}
	if before.ungated {
		delete(want, gate+":NoSchedule")
	}
	for _, key := range s.removed {
		delete(want, key)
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
}

// encoding is a way in which a file is saved. Its decode fails the test if a file is
// not saved in that way.
type encoding struct {
	name   string
	encode func(string) []byte
	decode func(*testing.T, []byte) []byte
}

var (
	plain = encoding{"LF", func(s string) []byte { return []byte(s) }, func(_ *testing.T, data []byte) []byte { return data }}
	crlf  = encoding{"CRLF", func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r\n")) }, func(t *testing.T, data []byte) []byte {
		check.Equal(t, bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r\n")))
		return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}}
	bom = encoding{"BOM", func(s string) []byte { return []byte("\ufeff" + s) }, func(t *testing.T, data []byte) []byte {
		rest, found := bytes.CutPrefix(data, []byte("\ufeff"))
		check.Equal(t, found, true)
		return rest
	}}
	wide = encoding{"UTF-16", func(s string) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+s)))
		return data
	}, func(t *testing.T, data []byte) []byte {
		units := make([]uint16, len(data)/2)
		check.NoError(t, binary.Read(bytes.NewReader(data), binary.LittleEndian, units))
		return bom.decode(t, []byte(string(utf16.Decode(units))))
	}}
	inBase64 = encoding{"base64", func(s string) []byte { return base64.StdEncoding.AppendEncode(nil, []byte(s)) }, func(t *testing.T, data []byte) []byte {
		data, err := base64.StdEncoding.AppendDecode(nil, data)
		check.NoError(t, err)
		return data
	}}
	inGzip = encoding{"gzip", func(s string) []byte {
		var data bytes.Buffer
		w, _ := gzip.NewWriterLevel(&data, gzip.NoCompression)
		_, _ = io.WriteString(w, s)
		_ = w.Close()
		return data.Bytes()
	}, func(t *testing.T, data []byte) []byte {
		r, err := gzip.NewReader(bytes.NewReader(data))
		check.NoError(t, err)
		data, err = io.ReadAll(r)
		check.NoError(t, err)
		return data
	}}
)

func seed(launcher, n int) []byte {
	data := make([]byte, 256)
	random := rand.New(rand.NewPCG(uint64(launcher), uint64(n)))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func TestEveryEditKeepsTheLaw(t *testing.T) {
	const rounds = 250
	for i, launcher := range launchers {
		t.Run(launcher.name, func(t *testing.T) {
			made := 0
			for n := 0; n < rounds && !t.Failed(); n++ {
				if holds(t, i, seed(i, n)) {
					made++
				}
			}
			if !t.Failed() && made < rounds*3/4 {
				t.Errorf("only %d of %d edits were made", made, rounds)
			}
		})
	}
}

func FuzzEveryEditKeepsTheLaw(f *testing.F) {
	for i := range launchers {
		f.Add(uint8(i), seed(i, -1))
	}
	f.Fuzz(func(t *testing.T, launcher uint8, data []byte) { holds(t, int(launcher)%len(launchers), data) })
}
