package eval

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestBlankInert(t *testing.T) {
	resource := func(body string) string { return "resource \"a\" \"b\" {\n" + body + "\n}\n" }
	for block, isBlanked := range map[string]bool{
		resource(`  a = "${b.c.id}"`):                         true,
		resource("  a {\n\n    b = 1\n  }"):                   true,
		strings.ReplaceAll(resource("  a = 1"), "\n", "\r\n"): true,
		resource(`  a = "wanted"`):                            false,
		resource("  a = var.b"):                               false,
		resource("  a = local.b"):                             false,
		resource("  a = module.b.c"):                          false,
		resource("  a = data.template_file.b"):                false,
		resource(`  a = file("b")`):                           false,
		resource("  a = <<E\n  {\n  }\n}\nE"):                 false,
		resource("  a = {\n}"):                                false,
		resource(`  a = "}" # {"`):                            true,
		resource("  a = var .b"):                              false,
		resource(`  a = "\u0077anted"`):                       false,
		resource(`  a = "wan${"ted"}"`):                       false,
		resource(`  a = [for b in ["ted"] : "wan${b}"]`):      false,
		resource("  a = \"{\"\n  }\n  locals {\n  b = \"}\""): false,
		resource("  */\n  locals { a = 1"):                    false,
		resource("a = 1"):                                     false,
		"output \"a\" {\n  value = 1\n}\n":                    false,
	} {
		const before, after = "locals { a = 1 }\n", "locals { b = 1 }\n"
		got := string(blankInert(before+block+after, func(block string) bool { return strings.Contains(block, "wanted") }))
		if end := strings.LastIndex(block, "}") + 1; isBlanked {
			block = strings.Repeat(" ", end) + block[end:]
		}
		check.Equal(t, got, before+block+after)
	}
}
