package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestSARIFIsValid(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(lab.SARIFSchema()); err != nil {
		t.Fatalf("%v; run internal/e2e/install-schemas", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(lab.SARIFSchema())
	check.NoError(t, err)
	validate := func(log string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		check.NoError(t, err)
		return schema.Validate(value)
	}

	checker := buildChecker(t)
	r := newRepository(t, map[string]string{
		"a b:%\n#?[.sh": losesTaint, "größe.sh": losesTaint + "# nodemark:ignore Unread", "empty/a": "",
		"note.sh": "#!/bin/sh\nkubelet --node-labels=a=${A}", "link.sh": "#!/bin/sh\nkubelet '--node-labels=[a](b)=c'",
	})
	samples, err := filepath.Abs("../../examples/check/testdata")
	check.NoError(t, err)
	for path, results := range map[string]string{".": "UnusedIgnore", "empty": `"results": []`, "-": `"uri": "-"`, samples: `"uri": "file:///`} {
		cmd := exec.Command(checker, "-v", "-format", "sarif", path)
		cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(losesTaint)
		log, _ := r.output(cmd)
		check.NoError(t, validate(log))
		check.Contains(t, log, results)
		check.Error(t, validate(strings.Replace(log, `"helpUri"`, `"link"`, 1)), "link")
	}
}
