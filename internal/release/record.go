package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// sealLabel marks a release as this provider's. Its value ties the revision's manifest to the inputs that rendered
// it: Helm copies labels to later revisions, so the label alone would also vouch for somebody else's upgrade.
const sealLabel = "capt.terraform/release"

func seal(inputs string, record *helm.Release) string {
	return digest(inputs, record.Chart.Metadata.Version, record.Manifest)
}

// records reads and writes the Secrets in which Helm keeps one release.
type records struct {
	id      ID
	secrets typedcorev1.SecretInterface
}

func openRecords(ctx context.Context, cluster *kube.Cluster, id ID) (records, error) {
	config := cluster.Config(ctx)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := typedcorev1.NewForConfig(config)
	if err != nil {
		return records{}, err
	}
	return records{id: id, secrets: client.Secrets(id.Namespace)}, nil
}

// history returns the revisions, oldest first.
func (r records) history() ([]*helm.Release, error) { return r.query(r.secrets) }

// latest returns the last revision, or nil. It spares itself the superseded ones, of which there may be hundreds.
func (r records) latest() (*helm.Release, error) {
	history, err := r.query(narrowed{SecretInterface: r.secrets, label: notSuperseded})
	if err == nil && len(history) == 0 {
		history, err = r.history()
	}
	return last(history), err
}

// revision returns one revision, or nil. The API server answers a list by name without a search.
func (r records) revision(number int) (*helm.Release, error) {
	found, err := r.query(narrowed{SecretInterface: r.secrets, field: "metadata.name=" + r.key(number)})
	return last(found), err
}

func (r records) key(revision int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", r.id.Name, revision)
}

func last(history []*helm.Release) *helm.Release {
	if len(history) == 0 {
		return nil
	}
	return history[len(history)-1]
}

func (r records) query(secrets typedcorev1.SecretInterface) ([]*helm.Release, error) {
	history, err := driver.NewSecrets(secrets).Query(map[string]string{"name": r.id.Name, "owner": "helm"})
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading its record: %w", withoutPreamble(err))
	}
	history = slices.DeleteFunc(history, func(record *helm.Release) bool {
		return record.Info == nil || record.Chart == nil || record.Chart.Metadata == nil
	})
	slices.SortFunc(history, func(a, b *helm.Release) int { return cmp.Compare(a.Version, b.Version) })
	return history, nil
}

const notSuperseded = "status!=" + string(helm.StatusSuperseded)

// narrowed adds selectors to the lists of Helm's driver.
type narrowed struct {
	typedcorev1.SecretInterface
	label, field string
}

func (n narrowed) List(ctx context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	options.LabelSelector, options.FieldSelector = strings.TrimSuffix(options.LabelSelector+","+n.label, ","), n.field
	return n.SecretInterface.List(ctx, options)
}

func (r records) update(record *helm.Release) error {
	return driver.NewSecrets(r.secrets).Update(r.key(record.Version), record)
}

// purge deletes every revision, unreadable ones too. One that is already gone is no failure.
func (r records) purge(ctx context.Context) error {
	list, err := r.secrets.List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + r.id.Name})
	if err != nil {
		return fmt.Errorf("reading its record: %w", err)
	}
	for _, secret := range list.Items {
		if err := r.secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting its record %s: %w", secret.Name, err)
		}
	}
	return nil
}

// sealingDriver seals each revision as it is created.
type sealingDriver struct {
	driver.Driver
	inputs string
}

func (d sealingDriver) Create(key string, record *helm.Release) error {
	setSeal(record, d.inputs)
	return d.Driver.Create(key, record)
}

func setSeal(record *helm.Release, inputs string) {
	if record.Labels == nil {
		record.Labels = map[string]string{}
	}
	record.Labels[sealLabel] = seal(inputs, record)
}

// lastActivity returns when somebody last started work on the revision.
func lastActivity(record *helm.Release) time.Time {
	moments := []time.Time{record.Info.LastDeployed.Time, record.Info.Deleted.Time}
	for _, hook := range record.Hooks {
		moments = append(moments, hook.LastRun.StartedAt.Time, hook.LastRun.CompletedAt.Time)
	}
	return slices.MaxFunc(moments, time.Time.Compare)
}

// withoutPreamble drops the "query: failed to query with labels" that Helm's driver puts before the cause.
func withoutPreamble(err error) error {
	for strings.HasPrefix(err.Error(), "query: ") && errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
