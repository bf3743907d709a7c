package dryrun

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestJudge(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	forbidden := func(cause string) error { return apierrors.NewForbidden(pods, "a", errors.New(cause)) }
	internal := func(cause string) error { return apierrors.NewInternalError(errors.New(cause)) }
	for want, answers := range map[Verdict][]error{
		Accepted:  {nil},
		Premature: {&meta.NoKindMatchError{}, apierrors.NewNotFound(pods, "a"), apierrors.NewAlreadyExists(pods, "a"), forbidden(`serviceaccount "a" not found`)},
		Unchecked: {context.DeadlineExceeded, internal("failed calling webhook"), internal("etcd is away"), forbidden(`User "a" cannot patch resource "pods"`)},
		Refused:   {apierrors.NewInvalid(schema.GroupKind{}, "a", nil), forbidden("violates PodSecurity"), internal("failed to create typed patch object")},
	} {
		for _, answer := range answers {
			if got := Judge(answer); got != want {
				t.Errorf("%v: got verdict %d, want %d", answer, got, want)
			}
		}
	}
}

func TestAskSetsADeadlineAndKeepsTheCause(t *testing.T) {
	cause := errors.New("connection refused")
	answer := Ask(t.Context(), func(ctx context.Context) (*kube.Object, error) {
		if _, hasDeadline := ctx.Deadline(); !hasDeadline {
			t.Error("a dry run could hang a plan")
		}
		return nil, cause
	})
	if answer.Verdict != Unchecked || !errors.Is(answer.Cause, cause) {
		t.Fatalf("%+v", answer)
	}
}
