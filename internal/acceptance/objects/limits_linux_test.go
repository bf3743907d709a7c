package objects_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// capMemory limits the data of Terraform and its children, so that a render without end cannot take the machine down.
func capMemory(f *fixture.Fixture, command *fixture.Running) {
	f.Check(unix.Prlimit(command.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 2 << 30, Max: 2 << 30}, nil))
}

func hasDescendant(pid, argument string) bool {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if arguments, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(arguments), argument) || hasDescendant(child, argument) {
				return true
			}
		}
	}
	return false
}

func TestRenderingHasLimits(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Kubectl("create configmap switch --from-literal=on=yes")
	const endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"
	for i, c := range []struct{ template, attribute, message string }{
		{"{{ tpl .Values.a . }}", "", "needs more memory than the limit of 512 MiB"},
		{"{{ tpl .Values.a . }}", "lint = true", "needs more memory than the limit"},
		{`{{ if (lookup "v1" "ConfigMap" "NS" "switch").data.on }}{{ if eq .Values.n 1 }}{{ tpl .Values.a . }}{{ end }}{{ end }}`, "", "needs more memory"},
		{`{{ repeat 70000000 "#" }}`, "", "gives more than the limit of 64 MiB"},
		{endless, "timeout = 1", "takes longer than the limit of 10s"},
		{`{{ define "loop" }}{{ include "loop" . }}{{ end }}{{ include "loop" . }}`, "", ": Helm release NS/app: rendering template has a nested reference name: loop"},
	} {
		f.WriteChart("chart", fixture.OnlyTemplate(c.template))
		f.Blocks(fixture.ManifestsBlock("other", fixture.ConfigMapNamed("other")), "resource \"capt_helm_release_safe\" \"app\" {\nname = \"app\"\nnamespace = \"NS\"\n"+
			"chart = \"./chart\"\nvalues_object = { a = \"{{ tpl .Values.a . }}\", n = 1 }\n"+c.attribute+"\n}")
		verb := "apply"
		code := 1
		if i > 1 {
			// A plan and an apply render alike, and each render is costly.
			verb = "plan"
			code = 0
		}
		command := f.Start(verb)
		capMemory(f, command)
		output := f.Ended(command, code, c.message)
		if message := output[strings.LastIndex(output, "Helm release"):]; len(message) > 1000 {
			t.Fatalf("the message has %d bytes", len(message))
		}
		f.Exists("configmap/other")
	}

	f.WriteChart("chart", fixture.OnlyTemplate(endless))
	f.Release()
	// Terraform does not pass an interrupt on while it plans within an apply.
	plan := f.Start("plan")
	f.Eventually("the render", func() bool {
		return hasDescendant(fmt.Sprint(plan.Process.Pid), "try-chart")
	})
	f.Check(plan.Process.Signal(os.Interrupt))
	f.Ended(plan, 1, "!takes longer")
}
