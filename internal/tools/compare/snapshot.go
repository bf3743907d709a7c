package main

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// snapshot has a cluster's objects by their kind and name.
type snapshot map[string]object

type object struct {
	kind   string
	isHook bool
	// fields has each scalar by its path, such as "spec.ports.0.name".
	fields map[string]string
}

// What Kubernetes makes up in each cluster anew.
var (
	generatedKinds  = []string{"Event", "Lease", "Endpoints", "EndpointSlice", "IPAddress", "ComponentStatus"}
	generatedFields = regexp.MustCompile(`^(status|metadata\.(resourceVersion|creationTimestamp|generation|managedFields))\b|` +
		`(clusterIPs?(\.\d)?|[nN]odePort|controller-uid|deployment\.kubernetes\.io/revision|\.uid)$`)
	randomFields = regexp.MustCompile(`^Secret .* data\.|caBundle$|checksum|-ca-file$`)
)

// generatedValues numbers the values that a random field has had, so that two clusters agree if it changed alike.
type generatedValues map[string][]string

func (g generatedValues) numbered(field, value string) string {
	if !slices.Contains(g[field], value) {
		g[field] = append(g[field], value)
	}
	return fmt.Sprint("value #", slices.Index(g[field], value)+1)
}

func (s *side) observe(ctx context.Context) error {
	all, err := listEverything(ctx, s.cluster.Client())
	if err != nil {
		return err
	}
	s.snapshot = snapshot{}
	for _, live := range all {
		isRecord := live.GetLabels()["owner"] == "helm"
		isAPIServer := live.GetLabels()["component"] == "apiserver"
		if isRecord || isAPIServer || metav1.GetControllerOf(&live) != nil {
			continue
		}
		name := kube.RefOf(&live).String()
		fields := map[string]string{}
		flatten("", live.Object, fields)
		for path, value := range fields {
			if randomFields.MatchString(name + " " + path) {
				fields[path] = s.generated.numbered(name+" "+path, value)
			}
		}
		s.snapshot[name] = object{kind: live.GetKind(), isHook: kube.Annotation(&live, "helm.sh/hook") != "", fields: fields}
	}
	return nil
}

func listEverything(ctx context.Context, cluster *kube.Cluster) (all []kube.Object, err error) {
	config := cluster.Config(ctx)
	// A chart's aggregated API is down here.
	served, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	client := dynamic.NewForConfigOrDie(config)
	for _, group := range served {
		version, _ := schema.ParseGroupVersion(group.GroupVersion) // The server has written it.
		for _, resource := range group.APIResources {
			if !slices.Contains(resource.Verbs, "list") || slices.Contains(generatedKinds, resource.Kind) {
				continue
			}
			list, err := client.Resource(version.WithResource(resource.Name)).List(ctx, metav1.ListOptions{})
			if kube.IsUnserved(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
				continue
			}
			if err != nil {
				return nil, err
			}
			all = append(all, list.Items...)
		}
	}
	return all, nil
}

func flatten(path string, content any, fields map[string]string) {
	if generatedFields.MatchString(path) {
		return
	}
	switch content := content.(type) {
	case kube.Fields:
		for name, child := range content {
			flatten(strings.TrimPrefix(path+"."+name, "."), child, fields)
		}
	case []any:
		for i, item := range content {
			flatten(fmt.Sprint(path, ".", i), item, fields)
		}
	default:
		fields[path] = fmt.Sprint(content)
	}
}

// deletionsSince returns the line that a change set must have for each object that is gone. Kubernetes itself keeps
// an APIService for each version of a CRD.
func (s snapshot) deletionsSince(before snapshot) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		isAutomatic := before[name].fields["metadata.labels.kube-aggregator.kubernetes.io/automanaged"] != ""
		if s[name].fields == nil && !before[name].isHook && !isAutomatic {
			lines = append(lines, "delete "+name)
		}
	}
	return lines
}

var containerImage = regexp.MustCompile(`[cC]ontainers\.\d+\.image$`)

// imagesSince returns each image that a workload which was there before has now in another's place.
func (s snapshot) imagesSince(before snapshot) (images []string) {
	for name, now := range s {
		for path, image := range now.fields {
			earlier := before[name].fields[path]
			isChanged := earlier != "" && earlier != image
			if containerImage.MatchString(path) && isChanged && !now.isHook {
				images = append(images, image)
			}
		}
	}
	return images
}
