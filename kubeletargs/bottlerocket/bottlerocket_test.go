package bottlerocket_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/version"
)

const (
	labels = "[settings.kubernetes.node-labels]\n"
	taints = "[settings.kubernetes.node-taints]\n"
	both   = "labels: {n: '1'}\ntaints: [t:NoSchedule]"
)

var v134 = version.MustParse("1.34")

// edits has user data, a source, and what becomes of the user data.
var edits = map[string][3]string{
	"a new file":           {"", both, labels + "\"n\" = \"1\"\n\n" + taints + "\"t\" = [\":NoSchedule\"]\n"},
	"nothing to write":     {"# empty\n", "{}", "# empty\n\n[settings.kubernetes]\n"},
	"no change":            {labels + "n   =   '''1'''", "labels: {n: '1'}", labels + "n   =   '''1'''"},
	"no last line break":   {"[settings]\nmotd = 'hi'", "labels: {n: x}", "[settings]\nmotd = 'hi'\n\n" + labels + "\"n\" = \"x\"\n"},
	"an empty table":       {"[settings.kubernetes.node-labels] # c\n[settings.aws]\n", "labels: {n: x}", "[settings.kubernetes.node-labels] # c\n\"n\" = \"x\"\n[settings.aws]\n"},
	"indent and quotes":    {labels + "  a = 'b' # c\n\n# d\n[settings.aws]\n", "labels: {a: z, x.io/y: ''}", labels + "  a = 'z' # c\n  'x.io/y' = ''\n\n# d\n[settings.aws]\n"},
	"a quoted header":      {"[ 'settings' . \"kubernetes\".\"node\\u002dlabels\" ]\na = \"b\"\n", "labels: {a: c}", "[ 'settings' . \"kubernetes\".\"node\\u002dlabels\" ]\na = \"c\"\n"},
	"dotted keys":          {"[settings.kubernetes]\nnode-labels.a = \"b\"\nmax-pods = 9\n", both, "[settings.kubernetes]\nnode-labels.a = \"b\"\nnode-labels.\"n\" = \"1\"\nmax-pods = 9\n\n" + taints + "\"t\" = [\":NoSchedule\"]\n"},
	"the only dotted key":  {"settings.kubernetes.node-labels.a = 'b'\n", "remove: {labels: [a]}", "[settings.kubernetes]\n"},
	"inline":               {"[settings.kubernetes]\nnode-labels = { a = \"1\", b = \"2\", c = \"3\" } # d\nnode-taints = {}\n", "remove: {labels: [a, c]}\n" + both, "[settings.kubernetes]\nnode-labels = { b = \"2\", \"n\" = \"1\" } # d\nnode-taints = { \"t\" = [\":NoSchedule\"] }\n"},
	"the end of an inline": {"settings.kubernetes.node-labels = {a='1', b='2', c='3'}\n", "remove: {labels: [b, c]}", "settings.kubernetes.node-labels = {a='1'}\n"},
	"an inline parent":     {"settings = { kubernetes.max-pods = 9 }\n", "labels: {n: x}", "settings = { kubernetes.node-labels = { \"n\" = \"x\" }, kubernetes.max-pods = 9 }\n"},
	"removed lines":        {labels + "a = '1'\n  b = '2' # c\nd = '3'\n", "remove: {labels: [a, b]}", labels + "  # c\nd = '3'\n"},
	"a taint as a string":  {taints + "t = 'a:NoSchedule'\nu = 'a:NoSchedule'\n", "taints: [t=b:NoSchedule, u:NoExecute]", taints + "t = 'b:NoSchedule'\nu = ['a:NoSchedule', ':NoExecute']\n"},
	"effects":              {taints + "t = [\"a:NoSchedule\", \"a:NoExecute\"]\n", "taints: [t=b:NoSchedule]\nremove: {taints: [t:NoExecute]}", taints + "t = [\"b:NoSchedule\"]\n"},
	"a long array":         {taints + "t = [\n  ':NoSchedule', # a\n  ':NoExecute' # b\n]\n", "taints: [t:PreferNoSchedule]\nremove: {taints: [t:NoSchedule]}", taints + "t = [\n  # a\n  ':NoExecute', # b\n  ':PreferNoSchedule'\n]\n"},
	"a comma in front":     {taints + "t = [ ':NoSchedule'\n    , ':NoExecute' ]\n", "remove: {taints: [t:NoSchedule]}", taints + "t = [ \n     ':NoExecute' ]\n"},
	"a removed array":      {taints + "t = [ # a\n  ':NoSchedule', # b ]\n] # c\n", "remove: {taints: [t]}", taints + "# a\n# b ]\n# c\n"},
	"text like a table":    {"[settings]\nmotd = '''\n" + labels + "a = 'b'\n'''\n", "labels: {a: c}", "[settings]\nmotd = '''\n" + labels + "a = 'b'\n'''\n\n" + labels + "\"a\" = \"c\"\n"},
	"arrays of tables":     {"[[settings.m]]\nr = 1\n[settings.m.x]\n[[settings.m]]\nr = 2\n\n", "labels: {n: x}", "[[settings.m]]\nr = 1\n[settings.m.x]\n[[settings.m]]\nr = 2\n\n" + labels + "\"n\" = \"x\"\n"},
	"the cloud's taint":    {"[settings]\n", "startupTaints: [node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule]", "[settings]\n"},
	"no cloud provider":    {"settings.kubernetes.cloud-provider = ''\n", "startupTaints: [node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule]", "settings.kubernetes.cloud-provider = ''\n\n" + taints + "\"node.cloudprovider.kubernetes.io/uninitialized\" = [\"true:NoSchedule\"]\n"},
	"placeholders":         {labels + "z = '${f(\"a\", b)}'\n'${K}' = 'v'\n" + taints + "u = '${T}'\n", "labels: {n: x}", labels + "z = '${f(\"a\", b)}'\n'${K}' = 'v'\n'n' = 'x'\n" + taints + "u = '${T}'\n"},
}

func TestEdit(t *testing.T) {
	saved := map[string]func(string) string{
		"":       func(s string) string { return s },
		", CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		", BOM":  func(s string) string { return "\ufeff" + s },
	}
	for name, tc := range edits {
		for how, save := range saved {
			if tc[0] == "" && how != "" {
				continue
			}
			t.Run(name+how, func(t *testing.T) {
				m, o := check.Merged(t, tc[1]), kubeletargs.Options{Templated: true}
				for _, in := range []string{tc[0], tc[2]} {
					out, _, err := bottlerocket.Edit([]byte(save(in)), m, v134, o)
					check.NoError(t, err)
					check.Equal(t, string(out), save(tc[2]))
				}
			})
		}
	}
}

func TestEncodingsStay(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(labels))
	check.NoError(t, w.Close())
	out, r, err := bottlerocket.Edit(base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), check.Merged(t, "labels: {a: b}"), v134, kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, r.Args, []string{"--node-labels=a=b"})
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(out)))
	check.NoError(t, err)
	plain, err := io.ReadAll(unzipped)
	check.NoError(t, err)
	check.Equal(t, string(plain), labels+"\"a\" = \"b\"\n")
}

func TestRead(t *testing.T) {
	in, err := bottlerocket.Read([]byte("[settings.kubernetes]\ncloud-provider = 'aws'\nnode-taints.t = ['a:NoSchedule', ':NoExecute']\nnode-taints.old = 'x:NoSchedule'\nnode-labels = {'a.io/b' = \"\\u0063\"}"))
	check.NoError(t, err)
	check.Equal(t, in.Args, []string{"--cloud-provider=aws", "--node-labels=a.io/b=c", "--register-with-taints=t=a:NoSchedule,t=:NoExecute,old=x:NoSchedule"})
	_, err = bottlerocket.Read([]byte(labels + "a = 1"))
	check.Error(t, err, "user data:2:")
}

// keyOf returns a valid key that has a dot, and so is quoted in a setting's key.
func keyOf(length int) string {
	return strings.Repeat("a.", (length-3)/2) + strings.Repeat("a", 2-length%2) + "/b"
}

func TestKeyLimit(t *testing.T) {
	fits, long := keyOf(255-len(`settings.kubernetes.node-labels.""`)), keyOf(256-len(`settings.kubernetes.node-labels.""`))
	m := check.Merged(t, fmt.Sprintf("labels: {%s: x, %s: x}", fits, long))
	_, _, err := bottlerocket.Edit(nil, m, v134, kubeletargs.Options{})
	check.Error(t, err, "a.yaml:1:", "256 bytes", "once that has joined")
	_, r, err := bottlerocket.Edit(nil, m, v134, kubeletargs.Options{Defer: true})
	check.NoError(t, err)
	check.Equal(t, []map[string]string{r.Labels, r.Deferred.Labels}, []map[string]string{{fits: "x"}, {long: "x"}})
	_, _, err = bottlerocket.Edit(nil, check.Merged(t, "taints: ["+long+":NoSchedule]"), v134, kubeletargs.Options{Defer: true})
	check.Error(t, err, "a.yaml:1:", "256 bytes")
}

func TestRefusals(t *testing.T) {
	for userData, says := range map[string][]string{
		labels + "a.io/b = 'c'\n":                         {"user data:2: not TOML", "quote"},
		labels + "a = ":                                   {"user data:2: not TOML"},
		labels + "a.io = 'c'\n":                           {"user data:2:", `"a" is a table`},
		labels + "a = true\n":                             {"user data:2:", "wrong form"},
		labels + "a = 'b,c=d'\n":                          {"user data:2:", "comma"},
		labels + "\na = 'b/c'\n":                          {"user data:3:", "labels[a]"},
		labels + "a = '1'\n'a' = '2'\n":                   {"user data:3:", "twice"},
		labels + labels:                                   {"user data:2:", "twice"},
		labels + "'" + keyOf(230) + "' = 'x'":             {"user data:2:", "too long"},
		labels + "'node-role.kubernetes.io/a' = ''":       {"user data:2:", "Forbidden"},
		"settings.kubernetes.node-labels = {}\n" + labels: {"user data:2:", "twice"},
		taints + "t = []\n":                               {"user data:2:", "wrong form"},
		taints + "t = 'NoSchedule'\n":                     {"user data:2:", ":NoExecute"},
		taints + "t = [1]\n":                              {"user data:2:", "wrong form"},
		taints + "t = ['a:Never']\n":                      {"user data:2:", "Never"},
		"[settings.kubernetes]\nnode-labels = ['a=b']":    {"user data:2:", "not a table"},
		"[[settings.kubernetes.node-taints]]\n":           {"user data:1:", "not a table"},
		"[settings.kubernetes.node_label]\n":              {"user data:1:", "write [settings.kubernetes.node-labels]"},
		"[settings.kubernetes]\nstandalone-mode = true":   {"user data:2:", "not to register"},
		"\n[kubernetes.node-labels]\n":                    {"user data:2:", "no table named settings"},
		"\xff\xfe[\x00":                                   {"UTF-8"},
		"\x1f\x8b\x08":                                    {"gzip"},
		"a = " + strings.Repeat("[", 50_001):              {"limit of 50000"},
		"a = " + strings.Repeat("[", 50_000):              {"not TOML"},
		strings.Repeat("#", 256<<10+1):                    {"limit of 256 KiB"},
	} {
		out, _, err := bottlerocket.Edit([]byte(userData), check.Merged(t, both), v134, kubeletargs.Options{})
		check.Error(t, err, says...)
		check.Equal(t, out, nil)
	}
	_, _, err := bottlerocket.Edit([]byte("[settings.kubernetes]\nnode-labels = '${L}'"), check.Merged(t, both), v134, kubeletargs.Options{Templated: true})
	check.Error(t, err, "user data:2:", "is a placeholder")
}

// FuzzEdit holds our reading of any text, and our edit of it, to the TOML decoder.
func FuzzEdit(f *testing.F) {
	for _, tc := range edits {
		f.Add(tc[0])
	}
	m := check.Merged(f, "labels: {n: x}\ntaints: [t=x:NoSchedule]\nremove: {labels: [a, c], taints: [t:NoExecute, u]}")
	type table = map[string]any
	decode := func(text string) (doc table, err error) {
		err = toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &doc)
		return doc, err
	}
	below := func(parent table, key string) table {
		if parent[key] == nil {
			parent[key] = table{}
		}
		return parent[key].(table)
	}
	f.Fuzz(func(t *testing.T, userData string) {
		out, _, err := bottlerocket.Edit([]byte(userData), m, v134, kubeletargs.Options{})
		want, decodeErr := decode(userData)
		if decodeErr != nil || len(want) == 0 {
			// We do not judge numbers and dates, but must notice a repeated key.
			if err == nil && decodeErr != nil && strings.Contains(decodeErr.Error(), "already") {
				t.Fatalf("accepted, though %v", decodeErr)
			}
			return
		}
		if _, readErr := bottlerocket.Read([]byte(userData)); err != nil {
			if strings.Contains(err.Error(), "not TOML") && readErr == nil {
				t.Fatalf("the edit broke the file: %v", err)
			}
			return
		}
		got, err := decode(string(out))
		check.NoError(t, err)
		wantLabels := below(below(below(want, "settings"), "kubernetes"), "node-labels")
		wantLabels["n"] = "x"
		delete(wantLabels, "a")
		delete(wantLabels, "c")
		gotTaints, wantTaints := below(below(below(got, "settings"), "kubernetes"), "node-taints"), below(below(below(want, "settings"), "kubernetes"), "node-taints")
		if list := fmt.Sprint(gotTaints["t"]); strings.Count(list, "x:NoSchedule") != 1 || strings.Contains(list, "NoExecute") {
			t.Errorf("the taint t is %s", list)
		}
		wantTaints["t"] = gotTaints["t"]
		delete(wantTaints, "u")
		check.Equal(t, fmt.Sprint(got), fmt.Sprint(want))
	})
}

func BenchmarkEdit(b *testing.B) {
	m := check.Merged(b, both)
	for _, count := range []int{30, 300, 3000} {
		userData := []byte(labels)
		for i := range count {
			userData = fmt.Appendf(userData, "\"example.com/key-%d\" = \"value\"\n", i)
		}
		b.Run(fmt.Sprint("Edit/", count), func(b *testing.B) {
			for b.Loop() {
				_, _, err := bottlerocket.Edit(userData, m, v134, kubeletargs.Options{})
				check.NoError(b, err)
			}
		})
		b.Run(fmt.Sprint("DecodeAndEncode/", count), func(b *testing.B) {
			for b.Loop() {
				var doc map[string]any
				check.NoError(b, toml.Unmarshal(userData, &doc))
				_, err := toml.Marshal(doc)
				check.NoError(b, err)
			}
		})
	}
}
