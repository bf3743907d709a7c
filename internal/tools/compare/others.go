package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// This file plays the others in a cluster: people with kubectl, and controllers.

const foreignObjects = `{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: foreign, namespace: ` + namespace + `}, data: {key: value}}
---
`

// addForeignObjects also installs one CRD of the chart's crds/ in a later edition, which has one more field.
func (s *side) addForeignObjects() error {
	files, _ := filepath.Glob(filepath.Join(s.chart.old, "crds", "*.yaml")) // The pattern is valid.
	var later []*kube.Object
	if len(files) > 0 {
		text, err := os.ReadFile(files[0])
		if err != nil {
			return err
		}
		later, err = kube.Decode(string(text))
		if err != nil {
			return err
		}
		later = later[:min(1, len(later))]
	}
	for _, crd := range later {
		for _, version := range kube.Items(crd, "spec", "versions") {
			if err := unstructured.SetNestedField(version.Object, "string", "schema", "openAPIV3Schema", "properties", "later", "type"); err != nil {
				return err
			}
		}
	}
	text, err := kube.Encode(later)
	if err != nil {
		return err
	}
	_, err = s.cluster.Run(testenv.Kubectl, foreignObjects+text, "apply", "--server-side", "-f", "-")
	return err
}

// controllerWrites has what a controller does to each object of a kind that the chart has brought.
var controllerWrites = map[kube.Ref]func(*kube.Object){
	{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"}: injectAndClose,
	{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration"}:   injectAndClose,
	{APIVersion: "v1", Kind: "ServiceAccount", Namespace: namespace}:                        addPullSecret,
	{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace}:                       annotate,
}

func annotate(object *kube.Object) {
	kube.Annotate(object, map[string]string{"example.test/seen": "true"})
}

func addPullSecret(account *kube.Object) {
	secrets, _ := account.Object["imagePullSecrets"].([]any)
	account.Object["imagePullSecrets"] = append(secrets, kube.Fields{"name": "injected"})
}

// injectAndClose leaves a webhook for built-in kinds open: nothing answers it here, so it would stop both providers.
func injectAndClose(configuration *kube.Object) {
	for _, webhook := range kube.Items(configuration, "webhooks") {
		if len(kube.Text(webhook, "clientConfig", "caBundle")) < 100 {
			_ = unstructured.SetNestedField(webhook.Object, "aW5qZWN0ZWQ=", "clientConfig", "caBundle") // The server has checked that it is a map.
		}
		isForCustomKinds := true
		for _, rule := range kube.Items(webhook, "rules") {
			isForCustomKinds = isForCustomKinds && strings.Contains(fmt.Sprint(rule.Object["apiGroups"]), ".")
		}
		if isForCustomKinds {
			webhook.Object["failurePolicy"] = "Fail"
		}
	}
}

func (s *side) playControllers(ctx context.Context) error {
	for kind, write := range controllerWrites {
		objects, err := s.cluster.Client().List(ctx, kind, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, object := range objects {
			write(&object)
			object.SetResourceVersion("")
			object.SetManagedFields(nil)
			text, err := kube.Encode([]*kube.Object{&object})
			if err != nil {
				return err
			}
			if _, err := s.cluster.Run(testenv.Kubectl, text, "replace", "--validate=false", "--field-manager=controller", "-f", "-"); err != nil {
				return err
			}
		}
	}
	return nil
}
