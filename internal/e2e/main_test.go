package e2e

import (
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

func TestMain(m *testing.M) {
	lab.Main(m)
}
