package fault_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/check"
	"github.com/nodemark/nodemark/internal/fault"
)

func ExampleList() {
	var faults fault.List
	faults.Add(nil)
	fmt.Println(faults.Err())
	faults.Add(errors.New("no key"), nil, errors.New("no effect"))
	fmt.Println(faults.Err())
	// Output:
	// <nil>
	// no key
	// no effect
}

func TestListSaysWhenItLeavesFaultsOut(t *testing.T) {
	for _, added := range []int{1, fault.Max, fault.Max + 1, 3 * fault.Max} {
		var faults fault.List
		for range added {
			faults.Add(io.EOF)
		}
		check.Equal(t, strings.Count(faults.Err().Error(), "EOF"), min(added, fault.Max))
		check.Equal(t, errors.Is(faults.Err(), fault.ErrTooMany), added > fault.Max)
		check.Equal(t, faults.Full(), added > fault.Max)
	}
}
