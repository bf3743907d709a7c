package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// ticksPerSecond is Linux's USER_HZ, the unit of the times in /proc.
const ticksPerSecond = 100

// ownCPU returns the CPU seconds that a process has used, without those of its children.
func ownCPU(pid int) float64 {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(afterName)
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.ParseFloat(fields[11], 64)
	system, _ := strconv.ParseFloat(fields[12], 64)
	return (user + system) / ticksPerSecond
}

var highWaterMark = regexp.MustCompile(`(?s)^Name:\s+terraform-prov.*VmHWM:\s+(\d+) kB`)

// peakOfChildren returns the highest peak RSS, in MiB, among the providers that a process runs.
func peakOfChildren(pid int) (peak float64) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			status, _ := os.ReadFile("/proc/" + child + "/status")
			if match := highWaterMark.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
				peak = max(peak, kilobytes/1024)
			}
		}
	}
	return peak
}
