package finding

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// These tests hold rules about findings against the source code of the library.

// library parses the library's files, less those that only tests use, by their path.
func library(t *testing.T) (*token.FileSet, map[string]*ast.File) {
	t.Helper()
	positions, files := token.NewFileSet(), map[string]*ast.File{}
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{".git", "examples", "e2e", "testing", "testdata", "nodemetatest", "guide", "fakecluster"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			files[name], err = parser.ParseFile(positions, "../../"+name, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return positions, files
}

// goNames returns a pattern for the public packages, their functions, and the fields of their options.
func goNames(files map[string]*ast.File) *regexp.Regexp {
	names := map[string]bool{"nodemeta": true, "nodesync": true, "nodecontroller": true, "kubeletargs": true}
	for name, file := range files {
		if strings.Contains(name, "internal/") {
			continue
		}
		ast.Inspect(file, func(n ast.Node) bool {
			if f, ok := n.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() {
				names[f.Name.Name] = true
			}
			if spec, ok := n.(*ast.TypeSpec); ok && strings.HasSuffix(spec.Name.Name, "Options") {
				addFields(names, spec.Type)
			}
			return true
		})
	}
	// These are also words of Kubernetes, or the names of products.
	for _, word := range []string{"Kubernetes", "Windows", "Cluster", "Name", "Labels", "Taints", "Config"} {
		delete(names, word)
	}
	return regexp.MustCompile(`(?:^|[ (])(set Windows|` + strings.Join(slices.Sorted(maps.Keys(names)), "|") + `)\b`)
}

func addFields(names map[string]bool, t ast.Expr) {
	if s, ok := t.(*ast.StructType); ok {
		for _, field := range s.Fields.List {
			for _, name := range field.Names {
				if name.IsExported() {
					names[name.Name] = true
				}
			}
		}
	}
}

// A message is any string literal with a space. Only a plain error or a panic, which
// tells a programmer of a wrong call and is no finding, may speak of Go.
func TestMessagesNameNothingOfGo(t *testing.T) {
	positions, files := library(t)
	names := goNames(files)
	for message, want := range map[string]bool{"set Defer": true, "apply it with nodesync": true, "give Render a gate": true, "defer the label": false} {
		if names.MatchString(message) != want {
			t.Fatalf("the pattern is wrong about %q", message)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		ast.Inspect(files[name], func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok {
				return !slices.Contains([]string{"errors.New", "fmt.Errorf", "panic"}, types.ExprString(call.Fun))
			}
			if message := stringOf(n); strings.Contains(message, " ") && names.MatchString(message) {
				t.Errorf("%s: %q names %s", positions.Position(n.Pos()), message, names.FindStringSubmatch(message)[1])
			}
			return true
		})
	}
}

func TestCodesAreDeclaredOnce(t *testing.T) {
	positions, files := library(t)
	isCode := regexp.MustCompile(`^(\w+\.)?(Code|WarningCode|ErrorCode|Reason)$`)
	for name, file := range files {
		ast.Inspect(file, func(n ast.Node) bool {
			code := ""
			if spec, ok := n.(*ast.ValueSpec); ok && spec.Type != nil && len(spec.Values) == 1 && isCode.MatchString(types.ExprString(spec.Type)) {
				code = stringOf(spec.Values[0])
			}
			if call, ok := n.(*ast.CallExpr); ok && len(call.Args) == 1 && isCode.MatchString(types.ExprString(call.Fun)) {
				code = stringOf(call.Args[0])
			}
			if code != "" && name != "internal/finding/code.go" {
				t.Errorf("%s: the code %s is declared outside code.go", positions.Position(n.Pos()), code)
			}
			return true
		})
	}
}

// stringOf returns the value of a string literal, and "" for any other node.
func stringOf(n ast.Node) string {
	literal, ok := n.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	s, _ := strconv.Unquote(literal.Value) // The parser has accepted it.
	return s
}
