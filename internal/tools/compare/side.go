package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const (
	namespace = "compared"

	ourConfiguration = `terraform {
  required_providers {
    capt = { source = "capt-project/capt" }
  }
}
provider "capt" { cluster = { kubeconfig_path = %q } }
resource "capt_helm_release_safe" "this" {%s}`

	peerConfiguration = `provider "helm" { kubernetes = { config_path = %q } }
resource "helm_release" "this" {%s}`

	// No pod runs in these clusters, so nothing is waited for. Few charts know the value, but each makes a revision for it.
	releaseArguments = `
  name      = "release"
  namespace = %q
  chart     = %q
  wait      = false
  timeout   = 60
  values    = [try(file(%q), ""), "podAnnotations: {compared: %s}"]
`
)

// chartFolders has absolute paths. old and new may be the same.
type chartFolders struct{ old, new, values string }

func findChart(folder string) (chartFolders, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return chartFolders{}, err
	}
	if _, err := os.Stat(filepath.Join(folder, "Chart.yaml")); err == nil {
		return chartFolders{old: folder, new: folder}, nil
	}
	found := chartFolders{old: filepath.Join(folder, "old"), new: filepath.Join(folder, "new"), values: filepath.Join(folder, "values.yaml")}
	_, err = os.Stat(filepath.Join(found.old, "Chart.yaml"))
	return found, err
}

// side is one provider with its cluster.
type side struct {
	chart         chartFolders
	configuration string

	cluster *testenv.Cluster
	project *testenv.Project
	// foreign is the cluster before the install, and snapshot the cluster after the last step.
	foreign, snapshot snapshot
	generated         generatedValues
	// output is that of the last command.
	output string
}

func (s *side) start(ctx context.Context, env *testenv.Env) (err error) {
	s.generated = generatedValues{}
	s.cluster, err = env.NewCluster()
	if err != nil {
		return err
	}
	s.project, err = env.NewProject(testenv.Terraform, testenv.HelmProvider)
	if err != nil {
		return err
	}
	if err := s.project.LinkProviders(); err != nil {
		return err
	}
	if err := s.addForeignObjects(); err != nil {
		return err
	}
	err = s.observe(ctx)
	s.foreign = s.snapshot
	return err
}

func (s *side) stop() {
	if s.cluster != nil {
		s.cluster.Stop()
	}
}

func (s *side) isForeign(object string) bool { return s.foreign[object].fields != nil }

func (s *side) apply(ctx context.Context, chart, value string) error {
	arguments := fmt.Sprintf(releaseArguments, namespace, chart, s.chart.values, value)
	text := fmt.Sprintf(s.configuration, s.cluster.Kubeconfig, arguments)
	if err := testenv.WriteFiles(s.project.Dir, map[string]string{"main.tf": text}); err != nil {
		return err
	}
	return s.terraform(ctx, "apply")
}

func (s *side) terraform(ctx context.Context, command string) (err error) {
	s.output, err = s.project.Run(ctx, command, "-auto-approve")
	return err
}

func lastError(output string) string {
	start := max(0, strings.LastIndex(output, "Error:"))
	return fmt.Sprintf("%.400s", testenv.Unwrap(output[start:]))
}

// notIn returns the texts that Terraform's output lacks.
func notIn(output string, texts []string) (missing []string) {
	output = testenv.Unwrap(output)
	for _, text := range texts {
		if !strings.Contains(output, text) {
			missing = append(missing, text)
		}
	}
	return missing
}
