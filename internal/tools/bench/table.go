package main

import (
	"fmt"
	"slices"
	"strings"
)

// row is one step's samples for the two sides that are compared. The second may have none.
type row struct {
	title string
	sides [2][]sample
}

// notCounted stands in a sample for what a scenario has no counter for.
const notCounted = -1

var columns = []struct {
	title, format string
	of            func(sample) float64
}{
	{"seconds", "%.2f", func(s sample) float64 { return s.seconds }},
	{"provider's CPU seconds", "%.2f", func(s sample) float64 { return s.providerCPU }},
	{"Terraform's CPU seconds", "%.2f", func(s sample) float64 { return s.terraformCPU }},
	{"peak MiB", "%.0f", func(s sample) float64 { return s.memory }},
	{"requests", "%.0f", func(s sample) float64 { return s.requests }},
	{"KiB read", "%.0f", func(s sample) float64 { return s.kilobytes }},
	{"repository requests", "%.0f", func(s sample) float64 { return s.downloads }},
}

func printHeading(comparison string) {
	heading := "| " + comparison + " |"
	for _, column := range columns {
		heading += " " + column.title + " |"
	}
	fmt.Println(heading + "\n|" + strings.Repeat("---|", len(columns)+1))
}

func (r row) String() string {
	line := "| " + r.title + " |"
	for _, column := range columns {
		line += " " + r.cell(column.format, column.of) + " |"
	}
	return line
}

// cell gives the medians and their ratio.
func (r row) cell(format string, of func(sample) float64) string {
	first := median(r.sides[0], of)
	if first == notCounted {
		return ""
	}
	if len(r.sides[1]) == 0 {
		return fmt.Sprintf(format, first)
	}
	second := median(r.sides[1], of)
	if second == 0 {
		return fmt.Sprintf(format+" / "+format, first, second)
	}
	return fmt.Sprintf(format+" / "+format+" = %.3g×", first, second, first/second)
}

func median(samples []sample, of func(sample) float64) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = of(s)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
