package version_test

import (
	"fmt"

	"github.com/nodemark/nodemark/version"
)

func Example() {
	v, err := version.Parse("v1.22.17-eks-0a21954")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(v, v.Supports(version.ConfigTaints))
	// Output: 1.22 false
}
