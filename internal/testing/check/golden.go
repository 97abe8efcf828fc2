package check

import (
	"flag"
	"os"
	"testing"
)

var update = flag.Bool("golden.create", false, "create the golden files that do not exist")

// Golden fails the test unless got is the content of the file. The flag
// -golden.create writes a missing file, but nothing overwrites one, because
// golden bytes are a promise to importers.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	want, err := os.ReadFile(path)
	if os.IsNotExist(err) && *update {
		want, err = []byte(got), os.WriteFile(path, []byte(got), 0o644)
	}
	NoError(t, err)
	Equal(t, got, string(want))
}
