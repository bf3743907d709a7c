package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const (
	pipelineConfig = `terraform {
  required_providers {
    capt = { source = "capt-project/capt" }
  }
  backend "http" {}
}

resource "capt_manifests" "team" {
  files = ["team.yaml"]
}`
	teamAccount = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: intern}}"
	teamBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: intern-is-admin},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}, subjects: [{kind: ServiceAccount, name: intern}]}`
)

var plannedDeletion = regexp.MustCompile(`- delete .*`)

// pipeline drops a RoleBinding by a saved plan. Its two jobs share nothing but the checkout, the plan and the backend.
func (d *demo) pipeline() (string, error) {
	project, err := d.env.NewProject(testenv.Terraform)
	if err != nil {
		return "", err
	}
	project.Env = append(project.Env, "TF_HTTP_ADDRESS="+d.env.NewStateServer()+"/team", "KUBE_CONFIG_PATH="+d.cluster.Kubeconfig)
	var outputs []string
	for _, job := range []struct{ team, command string }{
		{teamAccount + "\n---\n" + teamBinding, "apply -auto-approve"}, {teamAccount, "plan -out=tfplan"}, {teamAccount, "apply tfplan"},
	} {
		output, err := d.runJob(project, job.team, job.command)
		if err != nil {
			return "", err
		}
		outputs = append(outputs, output)
	}
	left, err := d.cluster.Run(testenv.Kubectl, "", "get", "rolebinding/intern-is-admin", "--ignore-not-found")
	shown := plannedDeletion.FindString(outputs[1])
	if left != "" || shown == "" {
		return "", errors.Join(err, fmt.Errorf("the plan showed %q, and the cluster has %q", shown, left))
	}
	return fmt.Sprintf("The plan said: %s\n%s The RoleBinding is gone.", shown, summary.FindString(outputs[2])), err
}

func (d *demo) runJob(project *testenv.Project, team, command string) (string, error) {
	err := testenv.WriteFiles(project.Dir, map[string]string{"main.tf": pipelineConfig, "team.yaml": team})
	if err := errors.Join(err, project.MoveToNewRunner()); err != nil {
		return "", err
	}
	if _, err := project.Run(d.ctx, "init"); err != nil {
		return "", err
	}
	return project.Run(d.ctx, strings.Fields(command)...)
}
