package nodemeta_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func files(contents pairs) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func loadNames(t *testing.T, fsys fs.FS, name string) []string {
	t.Helper()
	sources, err := nodemeta.Load(fsys, name)
	check.NoError(t, err)
	var names []string
	for _, s := range sources {
		names = append(names, s.Name)
	}
	return names
}

func TestLoad(t *testing.T) {
	const source = "labels: {a: b}"
	fsys := files(pairs{
		"d/9-b.yml": source, "d/10-a.yaml": source, "d/c.JSON": "{}", "plain": source,
		"d/10-a.yaml~": source, "d/#10-a.yaml#": source, "d/.10-a.yaml.swp": source, "d/.#x.yaml": source, "d/x.yaml.bak": source,
		"d/x.yaml.dpkg-old": source, "d/x.yaml.rpmsave": source, "d/sub/x.yaml": source, "d/README.md": "# Pools\nOne file: one pool.",
		"d/NOTES": "Labels: one file for each pool\nAsk: the team", "d/OWNERS": "labels: [sig/node]\napprovers: [a]", "d/empty.txt": "labels:\n",
		"d/HOWTO.md": "Labels\n======\n\n```\nlabels:\n  a: b\n```\n", "d/Kustomization": "kind: Kustomization\nresources: [a]\nlabels: [a]",
	})
	check.Equal(t, loadNames(t, fsys, "d"), []string{"d/10-a.yaml", "d/9-b.yml", "d/c.JSON"})
	check.Equal(t, loadNames(t, fsys, "plain"), []string{"plain"})
}

func TestLoadFaults(t *testing.T) {
	for says, contents := range map[string]pairs{
		"d: no source file":          {"d/README.md": "text", "d/a.yaml.bak": "{}"},
		"d/pool.txt: this holds":     {"d/a.yaml": "{}", "d/pool.txt": "labels: {a: b}"},
		"d/a.yaml:1: x: Unsupported": {"d/a.yaml": "x: 1", "d/b.yaml": "y: 1"},
		"d/b.yaml:1: y: Unsupported": {"d/a.yaml": "x: 1", "d/b.yaml": "y: 1"},
		"d:1: x: Unsupported":        {"d": "x: 1"},
	} {
		sources, err := nodemeta.Load(files(contents), "d")
		check.Error(t, err, says)
		check.Equal(t, sources, nil)
	}
	_, err := nodemeta.Load(files(nil), "gone")
	check.Error(t, err, "gone: cannot be read")
	check.Equal(t, errors.Is(err, fs.ErrNotExist), true)
	_, err = nodemeta.Load(os.DirFS("."), "./testdata")
	check.Error(t, err, "relative and clean")
	_, err = nodemeta.Load(nil, ".")
	check.Error(t, err, "nil")
}

func TestLoadFindsASourceWithATypo(t *testing.T) {
	for _, text := range []string{
		"lables:\n  a: b\n", "labels:\n  a: b/c\n", "# Pool\n---\nlabels:\n\ta: b\n", "labels\n  a: b\n", "taints: a=b\n",
		"name: pool\nlabels: {a: b}\n", "\ufeff{\n  \"labels\": {\"a\": \"b\"\n", "Taints:\r\n- a:NoSchedule\r\n",
	} {
		_, err := nodemeta.Load(files(pairs{"d/a.yaml": "{}", "d/pool.txt": text}), "d")
		if err == nil {
			t.Fatalf("%q is skipped", text)
		}
		check.Error(t, err, "d/pool.txt: this holds a source")
	}
}

func TestLoadCapsTheFaultsOfAllFiles(t *testing.T) {
	faulty := "taints: " + strings.Repeat("a,", 600)
	_, err := nodemeta.Load(files(pairs{"d/a.yaml": faulty, "d/b.yaml": faulty, "d/c.yaml": faulty}), "d")
	faults := nodemeta.Errors(err)
	check.Equal(t, len(faults), 1001)
	check.Error(t, faults[1000], "stopped after 1000 faults")
}

func TestLoadConfigMapVolume(t *testing.T) {
	dir := t.TempDir()
	check.NoError(t, os.Mkdir(filepath.Join(dir, "..2026_01_01"), 0o755))
	check.NoError(t, os.Symlink("..2026_01_01", filepath.Join(dir, "..data")))
	_, err := nodemeta.Load(os.DirFS(dir), ".")
	check.Error(t, err, "no source file")

	check.NoError(t, os.Symlink(filepath.Join("..data", "pool.yaml"), filepath.Join(dir, "pool.yaml")))
	_, err = nodemeta.Load(os.DirFS(dir), ".")
	check.Error(t, err, "pool.yaml: cannot be read")
	check.Equal(t, errors.Is(err, fs.ErrNotExist), true)

	check.NoError(t, os.WriteFile(filepath.Join(dir, "..data", "pool.yaml"), []byte("labels: {a: b}"), 0o644))
	check.Equal(t, loadNames(t, os.DirFS(dir), "."), []string{"pool.yaml"})
}

// testdata/v1 has every field of the file format. It must always open so.
func TestStoredSourceOpens(t *testing.T) {
	sources, err := nodemeta.Load(os.DirFS("testdata"), "v1")
	check.NoError(t, err)
	m, err := nodemeta.Merge(sources...)
	check.NoError(t, err)
	var text string
	for _, e := range m.Entries() {
		text += e.Origin() + ": " + e.String() + "\n"
	}
	check.Golden(t, "testdata/v1.golden", text)
}
