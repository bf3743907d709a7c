package route53

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/smithy-go"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// write is one caller's changes, waiting for a batch.
type write struct {
	actions       []types.Change
	results       map[dns.Key]*types.ResourceRecordSet
	values, chars int
}

// Apply deletes each old set by its exact content and creates the new one, in one atomic batch.
func (d *Driver) Apply(ctx context.Context, zone dns.Zone, changes []dns.Change) error {
	hosted, err := d.zone(ctx, zone)
	if err != nil {
		return err
	}
	w := &write{results: map[dns.Key]*types.ResourceRecordSet{}}
	for _, change := range changes {
		next := toAPI(change.New, change.Spell(func(value string) string { return spell(change.New.Type, value) }))
		w.add(types.ChangeActionDelete, toAPI(change.Old, change.Old.Raw))
		w.add(types.ChangeActionCreate, next)
		w.results[change.Old.Key] = next
	}
	if w.chars > maxBatchChars {
		return input.Invalid("rdata", "the old and new values have %d characters together, and Route 53 takes at most %d in one change; "+
			"empty the set first, or split it over several names", w.chars, maxBatchChars)
	}
	err = hosted.queue.Do(ctx, w)
	if invalid := new(types.InvalidChangeBatch); errors.As(err, &invalid) {
		err = fmt.Errorf("%w: %s", dns.ErrRejected, strings.TrimSpace(aws.ToString(invalid.Message)+" "+strings.Join(invalid.Messages, "; ")))
	}
	defer hosted.cache.lock()()
	for key, set := range w.results {
		hosted.cache.remember(key, set)
		if err != nil {
			hosted.cache.doubted[key] = true
		}
	}
	return err
}

func (w *write) add(action types.ChangeAction, set *types.ResourceRecordSet) {
	if set == nil {
		return
	}
	w.actions = append(w.actions, types.Change{Action: action, ResourceRecordSet: set})
	w.values += max(1, len(set.ResourceRecords))
	for _, record := range set.ResourceRecords {
		w.chars += len(*record.Value)
	}
}

func fit(writes []*write) int {
	values := 0
	chars := 0
	for i, w := range writes {
		values = values + w.values
		chars = chars + w.chars
		if values > maxBatchValues || chars > maxBatchChars {
			return i
		}
	}
	return len(writes)
}

// isAboutContent tells whether a refusal may be due to one change of the batch. Any other is of the zone or the account,
// and each half would meet it again.
func isAboutContent(err error) bool {
	var refusal smithy.APIError
	return errors.As(err, &refusal) && slices.Contains([]string{"InvalidChangeBatch", "InvalidInput", "NoSuchHealthCheck"}, refusal.ErrorCode())
}

func (z *hostedZone) send(ctx context.Context, batch []*write) error {
	request := &route53.ChangeResourceRecordSetsInput{HostedZoneId: &z.id, ChangeBatch: &types.ChangeBatch{}}
	for _, w := range batch {
		request.ChangeBatch.Changes = append(request.ChangeBatch.Changes, w.actions...)
	}
	_, err := z.client.ChangeResourceRecordSets(ctx, request)
	return err
}
