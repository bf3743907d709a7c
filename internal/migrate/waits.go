package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func isAboutWaiting(argument string) bool {
	return strings.HasPrefix(argument, "wait_") || argument == "timeouts"
}

// waitFlags are the peer's arguments that mean the same as `wait`.
var waitFlags = []string{"wait_for_rollout", "wait_until_bound", "wait_for_service_account_token", "wait_for_completion"}

// longWaits has the peer's time-outs, in seconds, where they are longer than ours.
var longWaits = map[string]int{"Deployment": 600, "DaemonSet": 600, "StatefulSet": 600, "ReplicationController": 600}

const hasAddress = `[{ path = ".status.loadBalancer.ingress[0]" }]`

func (t typed) waits(w *writer, r *resource) (handling paragraph) {
	flag := func(name, byDefault string) string {
		if attribute := r.Body.Attributes[name]; attribute != nil {
			return w.operand(attribute.Expr)
		}
		return byDefault
	}
	for _, name := range waitFlags {
		if value := flag(name, "true"); value != "true" {
			handling.set("wait", value)
		}
	}
	waitFor := ""
	switch t.kind.Kind {
	case "Job":
		waitFor = when(`[{ condition = "Complete" }]`, orDefault(flag("wait_for_completion", "true"), "true"))
	case "Ingress":
		waitFor = when(hasAddress, orDefault(flag("wait_for_load_balancer", "false"), "false"))
	case "Service":
		waitFor = when(hasAddress, orDefault(flag("wait_for_load_balancer", "true"), "true"), isLoadBalancer(w, r))
	case "PodDisruptionBudget", "PersistentVolume", "APIService":
		handling.set("wait", "false")
	case "Namespace":
		if flag("wait_for_default_service_account", "false") != "false" {
			w.refuse(r.Body.Attributes["wait_for_default_service_account"].SrcRange, "wait_for_default_service_account has no counterpart; use the data source capt_object")
		}
	}
	if waitFor != "" {
		handling.set("wait_for", waitFor)
	}
	byDefault := longWaits[t.kind.Kind]
	if strings.Contains(waitFor, "loadBalancer") {
		byDefault = 600
	}
	if seconds := w.timeout(r, byDefault); seconds != "" {
		handling.set("timeout", seconds)
	}
	return handling
}

// orDefault gives a flag that may be null the peer's default.
func orDefault(flag, byDefault string) string {
	if flag == "true" || flag == "false" {
		return flag
	}
	return "coalesce(" + flag + ", " + byDefault + ")"
}

// when returns an expression that is value if all conditions hold, or "" if that can never be.
func when(value string, conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(condition string) bool { return condition == "true" })
	switch {
	case slices.Contains(conditions, "false"):
		return ""
	case len(conditions) == 0:
		return value
	}
	return strings.Join(conditions, " && ") + " ? " + value + " : null"
}

func isLoadBalancer(w *writer, service *resource) string {
	spec := plainBlockAt(service.Body, "spec", 0)
	if spec == nil {
		w.refuse(service.DefRange(), "its spec is not one plain block")
		return "false"
	}
	serviceType := spec.Attributes["type"]
	if text, isConstant := constantText(serviceType); isConstant || serviceType == nil {
		return strconv.FormatBool(text == "LoadBalancer")
	}
	return w.operand(serviceType.Expr) + ` == "LoadBalancer"`
}

// inSeconds converts a duration of less than a day, for which HCL has no function.
const inSeconds = `try(sum([for i, part in split(":", formatdate("h:m:s", timeadd("2000-01-01T00:00:00Z", %s))) : part * pow(60, 2 - i)]), %d)`

// timeout returns the longest of a resource's `timeouts`, in seconds, or "" if ours will do.
func (w *writer) timeout(r *resource, byDefault int) string {
	const ours = 300
	longest := 0
	var computed []string
	for _, block := range blocksNamed(w.itemsOf(r.Body), "timeouts") {
		if block.isDynamic() {
			w.refuse(block.at, "timeouts is a dynamic block")
			continue
		}
		for _, one := range w.itemsOf(block.block.Body) {
			text, isConstant := constantText(one.attribute)
			duration, err := time.ParseDuration(text)
			switch {
			case one.attribute == nil || isConstant && err != nil:
				w.refuse(one.at, "this is no duration")
			case isConstant:
				longest = max(longest, int(duration.Seconds()))
			default:
				computed = append(computed, fmt.Sprintf(inSeconds, w.argument(one.attribute.Expr), cmp.Or(byDefault, ours)))
			}
		}
		if !hasCreateTimeout(block.block) {
			longest = max(longest, byDefault, ours)
		}
	}
	if len(computed) == 0 {
		longest = cmp.Or(longest, byDefault)
	}
	if longest > 0 {
		computed = append(computed, strconv.Itoa(longest))
	}
	computed = slices.Compact(computed)
	if len(computed) > 1 {
		return "max(" + strings.Join(computed, ", ") + ")"
	}
	return strings.Join(computed, "")
}

func hasCreateTimeout(timeouts *hclsyntax.Block) bool {
	return timeouts.Body.Attributes["create"] != nil
}
