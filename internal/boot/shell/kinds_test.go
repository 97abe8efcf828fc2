package shell_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// switches has, for each interface of the parser's tree, the method that marks its kinds, and the
// function of ours whose switch must have a case for each.
var switches = map[string]string{
	"commandNode": "command", "wordPartNode": "addParts", "arithmExprNode": "arithmetic", "testExprNode": "testExpression", "loopNode": "forClause",
}

// parts are the kinds of node that stand only inside one other kind, and are read with it.
var parts = strings.Fields("File Stmt Comment Assign Redirect CaseItem ArrayExpr ArrayElem")

// operators are the constants of the parser that we tell apart, with how many of each there are.
var operators = map[string]int{"RedirOperator": 12, "BinCmdOperator": 4, "CaseOperator": 4, "ParExpOperator": 17, "ProcOperator": 2}

func parseDir(t *testing.T, dir string) (files []*ast.File) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	check.NoError(t, err)
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			check.NoError(t, err)
			files = append(files, file)
		}
	}
	return files
}

// receivers returns, for each method, the types that have it.
func receivers(files []*ast.File) map[string][]string {
	types := map[string][]string{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil {
				if pointer, ok := fn.Recv.List[0].Type.(*ast.StarExpr); ok {
					types[fn.Name.Name] = append(types[fn.Name.Name], pointer.X.(*ast.Ident).Name)
				}
			}
		}
	}
	return types
}

// cases returns, for each function, the types of the parser that its switches have a case for.
func cases(files []*ast.File) map[string][]string {
	types := map[string][]string{}
	for _, file := range files {
		function := ""
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				function = n.Name.Name
			case *ast.CaseClause:
				for _, each := range n.List {
					if pointer, ok := each.(*ast.StarExpr); ok {
						types[function] = append(types[function], pointer.X.(*ast.SelectorExpr).Sel.Name)
					}
				}
			}
			return true
		})
	}
	return types
}

// constants returns how many constants there are in each group, by the type of its first.
func constants(files []*ast.File) map[string]int {
	counts := map[string]int{}
	for _, file := range files {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.CONST {
				continue
			}
			ast.Inspect(group.Specs[0], func(n ast.Node) bool {
				if name, ok := n.(*ast.Ident); ok && operators[name.Name] > 0 {
					counts[name.Name] += len(group.Specs)
				}
				return true
			})
		}
	}
	return counts
}

// TestEveryKindOfNodeIsPlaced fails when a release of the parser has a kind of node, or an operator,
// that the reader neither models nor casts doubt for. It reads the source of both.
func TestEveryKindOfNodeIsPlaced(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "mvdan.cc/sh/v3/syntax").Output()
	check.NoError(t, err)
	parserFiles := parseDir(t, strings.TrimSpace(string(dir)))
	kinds, ours := receivers(parserFiles), cases(parseDir(t, "."))
	placed := slices.Clone(parts)
	for method, function := range switches {
		check.Equal(t, len(kinds[method]) > 0, true)
		for _, kind := range kinds[method] {
			if !slices.Contains(ours[function], kind) {
				t.Errorf("the switch of %s has no case for %s", function, kind)
			}
		}
		placed = append(placed, kinds[method]...)
	}
	for _, kind := range kinds["Pos"] {
		if !slices.Contains(placed, kind) {
			t.Errorf("nothing reads a node of the kind %s", kind)
		}
	}
	check.Equal(t, constants(parserFiles), operators)
}
