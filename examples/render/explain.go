package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
)

// explain returns a table of each entry, where it came from and how it travels.
func explain(j *job, m *nodemeta.Merged, out *output) (string, error) {
	base, err := kubeletargs.Import("base", j.base)
	if err != nil {
		return "", err
	}
	if m, err = m.Over(base); err != nil {
		return "", err
	}

	var table strings.Builder
	// A Builder never fails, so neither does w.
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "ENTRY\tSOURCE\tOVERRODE\tGOES BY")
	for _, e := range m.Entries() {
		var overrode []string
		for _, earlier := range e.Overrode {
			overrode = append(overrode, strconv.Quote(earlier.Value)+" of "+earlier.Origin())
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", e, e.Origin(), cmp.Or(strings.Join(overrode, ", "), "-"), route(e.Key, out))
	}
	err = w.Flush()
	return table.String(), err
}

func route(k nodemeta.Key, out *output) string {
	_, deferred := out.deferred.Labels[k.Name]
	switch {
	case k.Kind == nodemeta.Taint:
		return out.taintRoute
	case k.Kind == nodemeta.Annotation, deferred:
		return "deferred"
	}
	return "flag"
}
