package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	helmtime "helm.sh/helm/v3/pkg/time"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Store reads and writes the Secrets in which Helm keeps one release.
type Store struct {
	ctx     context.Context
	name    string
	secrets typedcorev1.SecretInterface
	// seen has the Secrets of the last History by their names, unreadable ones too.
	seen map[string]metav1.ObjectMeta
}

// OpenStore returns the store of one release, and makes no request.
func OpenStore(ctx context.Context, cluster *kube.Cluster, namespace, name string) (*Store, error) {
	config := cluster.Config(ctx)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := typedcorev1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Store{ctx: ctx, name: name, secrets: client.Secrets(namespace)}, nil
}

const notSuperseded = "status!=" + string(Superseded)

// History returns every revision.
func (s *Store) History() (History, error) {
	s.seen = map[string]metav1.ObjectMeta{}
	return s.query(selection{seen: s.seen})
}

// NotSuperseded returns the history without the superseded revisions, of which there may be hundreds.
func (s *Store) NotSuperseded() (History, error) { return s.query(selection{label: notSuperseded}) }

func (s *Store) key(revision int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", s.name, revision)
}

func (s *Store) query(chosen selection) (history History, err error) {
	chosen.SecretInterface = s.secrets
	records, err := driver.NewSecrets(chosen).Query(map[string]string{"name": s.name, "owner": "helm"})
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading its record: %w", withoutPreamble(err))
	}
	for _, record := range records {
		if record.Info != nil && record.Chart != nil && record.Chart.Metadata != nil {
			history = append(history, revisionOf(record))
		}
	}
	slices.SortFunc(history, func(a, b *Revision) int { return cmp.Compare(a.Number, b.Number) })
	return history, nil
}

// selection adds selectors to the lists of Helm's driver, and notes what they find.
type selection struct {
	typedcorev1.SecretInterface
	label string
	seen  map[string]metav1.ObjectMeta
}

func (s selection) List(ctx context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	options.LabelSelector = strings.TrimSuffix(options.LabelSelector+","+s.label, ",")
	list, err := s.SecretInterface.List(ctx, options)
	if err == nil && s.seen != nil {
		for _, secret := range list.Items {
			s.seen[secret.Name] = secret.ObjectMeta
		}
	}
	return list, err
}

// withoutPreamble drops the "query: failed to query with labels" that Helm's driver puts before the cause.
func withoutPreamble(err error) error {
	for strings.HasPrefix(err.Error(), "query: ") && errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// SetStatus rewrites a revision with another status.
func (s *Store) SetStatus(revision *Revision, status Status, description string) error {
	revision.record.SetStatus(helm.Status(status), description)
	if status == Deployed {
		revision.record.Info.Deleted = helmtime.Time{}
	}
	if err := driver.NewSecrets(s.secrets).Update(s.key(revision.Number), revision.record); err != nil {
		return fmt.Errorf("writing the record of revision %d: %w", revision.Number, err)
	}
	revision.Status = status
	return nil
}

// Relabel changes a revision's labels, and removes those that are empty. It leaves the record itself as it is, and
// fails with a conflict if that has changed since the last History.
func (s *Store) Relabel(revision *Revision, labels map[string]string) error {
	key := s.key(revision.Number)
	patched := kube.Fields{}
	for name, value := range labels {
		patched[name] = value
		if value == "" {
			patched[name] = nil
		}
	}
	body, err := json.Marshal(kube.Fields{"metadata": kube.Fields{"labels": patched, "resourceVersion": s.seen[key].ResourceVersion}})
	if err != nil {
		return err
	}
	secret, err := s.secrets.Patch(s.ctx, key, types.MergePatchType, body, metav1.PatchOptions{FieldManager: kube.FieldManager})
	if err != nil {
		return fmt.Errorf("marking the record of revision %d: %w", revision.Number, err)
	}
	revision.Labels = secret.Labels
	revision.record.Labels = secret.Labels
	s.seen[key] = secret.ObjectMeta
	return nil
}

// Purge deletes the records that the last History saw, and so none of a release that has taken the name since.
// The newest goes last, so that what remains after a failure still says whose it is.
func (s *Store) Purge() error {
	number := func(secret metav1.ObjectMeta) int {
		parsed, _ := strconv.Atoi(secret.Labels["version"])
		return parsed
	}
	for _, secret := range slices.SortedFunc(maps.Values(s.seen), func(a, b metav1.ObjectMeta) int { return number(a) - number(b) }) {
		err := s.secrets.Delete(s.ctx, secret.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(secret.UID))})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting its record %s: %w", secret.Name, err)
		}
	}
	return nil
}

// Selectors of the records of all releases.
const (
	AllRecords     = "owner=helm"
	CurrentRecords = AllRecords + "," + notSuperseded
)

// HistoryIn decodes a record that was read already. It is empty if that cannot be done.
func HistoryIn(record *kube.Object, name string) History {
	secret := corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: record.GetLabels()}, Data: map[string][]byte{"release": []byte(kube.DataOf(record)["release"])}}
	history, _ := (&Store{name: name, secrets: oneSecret{secret: secret}}).query(selection{})
	return history
}

// oneSecret is a Secret client with one Secret. It lets Helm's storage driver, which alone has the decoder, read a
// record that we have already.
type oneSecret struct {
	typedcorev1.SecretInterface
	secret corev1.Secret
}

func (s oneSecret) List(context.Context, metav1.ListOptions) (*corev1.SecretList, error) {
	return &corev1.SecretList{Items: []corev1.Secret{s.secret}}, nil
}
