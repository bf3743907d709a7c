// Command tool prints the path of a development tool, and installs it first if need be.
package main

import (
	"fmt"
	"os"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func main() {
	for _, tool := range []testenv.Tool{testenv.Terraform, testenv.TFLint, testenv.GolangCILint, testenv.GoReleaser} {
		if len(os.Args) == 2 && os.Args[1] == tool.Binary {
			path, err := tool.Path()
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
			fmt.Println(path)
			return
		}
	}
	fmt.Fprintln(os.Stderr, "usage: tool terraform | tflint | golangci-lint | goreleaser")
	os.Exit(2)
}
