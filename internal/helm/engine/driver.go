package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// checkedDriver has the guard admit each revision, and keeps the errors that Helm only logs or passes over.
type checkedDriver struct {
	driver.Driver
	guard Guard
	// unwritten has the error of each record whose last write failed.
	unwritten map[string]error
	readErr   error
}

func (d *checkedDriver) Query(labels map[string]string) ([]*helm.Release, error) {
	records, err := d.Driver.Query(labels)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		d.readErr = fmt.Errorf("reading its record: %w", withoutPreamble(err))
	}
	return records, err
}

func (d *checkedDriver) Create(key string, record *helm.Release) error {
	// Helm takes a history that it could not read for an empty one.
	if d.readErr != nil {
		return d.readErr
	}
	labels, err := d.guard.Admit(revisionOf(record))
	if err != nil {
		return err
	}
	merged := map[string]string{}
	maps.Copy(merged, record.Labels)
	for name, value := range labels {
		merged[name] = value
		if value == "" {
			delete(merged, name)
		}
	}
	record.Labels = merged
	return d.Driver.Create(key, record)
}

// A record that stays pending would hold the next run up, so its write is tried again.
const (
	writeAttempts = 3
	writePause    = 200 * time.Millisecond
)

func (d *checkedDriver) Update(key string, record *helm.Release) (err error) {
	for attempt := range writeAttempts {
		time.Sleep(time.Duration(attempt) * writePause)
		err = d.Driver.Update(key, record)
		if err == nil || apierrors.IsNotFound(err) {
			break
		}
	}
	delete(d.unwritten, key)
	if err != nil {
		d.unwritten[key] = fmt.Errorf("writing the record of revision %d as %s: %w", record.Version, record.Info.Status, err)
	}
	return err
}

// failure returns an error if a record does not say what happened.
func (d *checkedDriver) failure() error {
	var failures []error
	for _, key := range slices.Sorted(maps.Keys(d.unwritten)) {
		failures = append(failures, d.unwritten[key])
	}
	return errors.Join(failures...)
}
