// Command outputs prints those of the root in the working directory as JSON, for internal/e2e to compare
// with OpenTofu's. A value that is not known is the string "?".
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

func main() {
	e := eval.New(eval.NewLoader(&tree.Tree{Search: tree.Search{FS: os.DirFS(".")}}))
	outputs := map[string]ctyjson.SimpleJSONValue{}
	e.Evaluate(eval.Root{Dir: "."}, func(b eval.Block) {
		outputs[strings.TrimPrefix(b.Path[0].Address, "output.")] = ctyjson.SimpleJSONValue{Value: shown(b.Value.GetAttr("value"))}
	})
	if refusal := e.Limits.Refusal(); refusal != nil || len(e.Notes) > 0 {
		log.Fatal(refusal, e.Notes)
	}
	if err := json.NewEncoder(os.Stdout).Encode(outputs); err != nil {
		log.Fatal(err)
	}
}

func shown(v cty.Value) cty.Value {
	switch {
	case !v.IsKnown():
		return cty.StringVal("?")
	case v.IsNull():
		return cty.NullVal(cty.String)
	case eval.IsMap(v):
		fields := v.AsValueMap()
		for name, field := range fields {
			fields[name] = shown(field)
		}
		return cty.ObjectVal(fields)
	case eval.IsList(v):
		items := v.AsValueSlice()
		for i, item := range items {
			items[i] = shown(item)
		}
		return cty.TupleVal(items)
	}
	return v
}
