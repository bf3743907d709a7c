package main

import (
	"strings"
	"testing"
)

func TestOwnChartDiffersOnlyAsIntended(t *testing.T) {
	var out strings.Builder
	err := compareFolder(t.Context(), "testdata", false, &out)
	if err != nil || strings.Contains(out.String(), "the peer fails") || !strings.Contains(out.String(), "1 deletions and 1 changed images") {
		t.Fatalf("%v\n%s", err, out.String())
	}
}

func TestOnlyListedDifferencesAreIntended(t *testing.T) {
	intended := readIntended("| `*Configuration` | `webhooks.*.failurePolicy` | kept | why |\n| `hook` | | absent | why |\n")
	webhook := func(policy string) snapshot {
		return snapshot{"a": {kind: "WebhookConfiguration", fields: map[string]string{"webhooks.0.failurePolicy": policy}}}
	}
	job := func(isHook bool) snapshot {
		return snapshot{"a": {kind: "Job", isHook: isHook, fields: map[string]string{}}}
	}
	for name, c := range map[string]struct {
		before, ours, peer snapshot
		isIntended         bool
	}{
		"we keep it":       {webhook("Fail"), webhook("Fail"), webhook("Ignore"), true},
		"we reset it":      {webhook("Fail"), webhook("Ignore"), webhook("Fail"), false},
		"we remove a hook": {job(true), nil, job(true), true},
		"we remove a Job":  {job(false), nil, job(false), false},
	} {
		found := differences(c.before, c.ours, c.peer)
		if len(found) != 1 || found[0].isAmong(intended) != c.isIntended {
			t.Errorf("%s: %v", name, found)
		}
	}
}
