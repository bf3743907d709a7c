package addon

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Form is how an add-on was last written. A refresh renders it the same way, so that only a change brings new fields.
// It is part of the state format, and its zero value is that of format 0.
type Form struct {
	// Timed means that Flux is given the timeout, and waits for what it deletes.
	Timed bool `json:"timed,omitempty"`
	// OCIRepository means that one is the chart's source, in place of a HelmRepository.
	OCIRepository bool `json:"oci_repository,omitempty"`
	// OwnNamespaceSet means that a fleet gets the target namespace from a ClusterResourceSet of its own.
	OwnNamespaceSet bool `json:"own_namespace_set,omitempty"`
}

// sourceFacts decide which source a chart in an OCI registry gets.
type sourceFacts struct {
	// hasOCIRepository and isNew are both false for an add-on that has a HelmRepository.
	hasOCIRepository, isNew bool
	// loginType is that of the Secret that secret_ref names, or "" if that cannot be read.
	needsLogin bool
	loginType  string
}

// wantOCIRepository keeps the source that there is. An OCIRepository takes only a Docker login, where a HelmRepository
// takes a username and password too.
func (f sourceFacts) wantOCIRepository() bool {
	loginFits := !f.needsLogin || f.loginType == string(corev1.SecretTypeDockerConfigJson)
	canStay := f.hasOCIRepository && (loginFits || f.loginType == "")
	return f.isNew && loginFits || canStay
}

// NextForm chooses the kind of source that an apply gives the add-on. isNew is false if the resource has been applied
// before.
func (d Delivery) NextForm(ctx context.Context, isNew bool) (Form, error) {
	form := Form{Timed: true, OwnNamespaceSet: true}
	if d.Chart == nil || !strings.HasPrefix(d.Chart.Repository, "oci://") {
		return form, nil
	}
	facts := sourceFacts{hasOCIRepository: d.Form.OCIRepository, isNew: isNew, needsLogin: d.Chart.SecretRef != ""}
	if d.ResourceSet == nil {
		live, err := d.Cluster.Get(ctx, d.ref(helmAPI, "HelmRelease"))
		if err != nil {
			return d.Form, err
		}
		if live != nil {
			facts.hasOCIRepository = kube.Text(live, "spec", "chartRef", "name") != ""
			facts.isNew = false
		}
		facts.loginType = d.loginType(ctx)
	}
	form.OCIRepository = facts.wantOCIRepository()
	return form, nil
}

func (d Delivery) loginType(ctx context.Context) string {
	if d.Chart.SecretRef == "" {
		return ""
	}
	// It is Flux that must be able to read it.
	if login, _ := d.Cluster.Get(ctx, kube.SecretRef(d.Namespace, d.Chart.SecretRef)); login != nil {
		return kube.Text(login, "type")
	}
	return ""
}
