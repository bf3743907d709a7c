package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Limits on one render. Its time is the resource's timeout, within these bounds.
const (
	maxRenderMemory = 512 << 20
	maxRenderOutput = 64 << 20
	shortestRender  = 10 * time.Second
	longestRender   = 2 * time.Minute
)

// Trial is a render in a child process, which unlike a goroutine can be stopped. Helm renders a chart in this
// process only after it has stayed within the limits there.
type Trial struct {
	Values       input.Values
	Release      chartutil.ReleaseOptions
	Capabilities *chartutil.Capabilities
	// Cluster serves `lookup`. Without one, nothing is found.
	Cluster *kube.Cluster
	// DisguisesSecrets gives `lookup` Secrets with other content.
	DisguisesSecrets bool
	Timeout          time.Duration
}

// trialOrder is a message to the child process that renders charts: a render to start, or the answer to its look-up.
type trialOrder struct {
	Render *trialRequest
	Answer lookupAnswer
}

type trialRequest struct {
	Files        []*loader.BufferedFile
	Values       json.RawMessage
	Release      chartutil.ReleaseOptions
	Capabilities *chartutil.Capabilities
	// WantsOutput is false where only the limits are of interest.
	WantsOutput bool
}

type lookupAnswer struct {
	Objects []*kube.Object
	Failure string
}

// trialMessage is a message from that child process: a look-up, or the outcome of a render.
type trialMessage struct {
	Lookup *kube.Ref
	// Exceeded names the limit that was passed, and Failure is any other fault.
	Exceeded, Failure string
	Output            map[string]string
}

// Rendering is what a chart's templates gave.
type Rendering struct {
	// Files has the output of each template, by its path.
	Files map[string]string
	// LookedUp is the content of the Secrets that the templates have read.
	LookedUp redact.Secrets
}

// Try refuses a chart whose render passes a limit. Any other fault is left for Helm to report.
func (c *Chart) Try(ctx context.Context, trial Trial) error {
	_, _, err := c.runTrial(ctx, trial, false)
	return err
}

// Render runs the templates. It checks neither the values' schema nor the chart's kubeVersion.
func (c *Chart) Render(ctx context.Context, trial Trial) (Rendering, error) {
	outcome, lookedUp, err := c.runTrial(ctx, trial, true)
	if err == nil && outcome.Failure != "" {
		err = errors.New(outcome.Failure)
	}
	return Rendering{Files: outcome.Output, LookedUp: lookedUp}, err
}

func (c *Chart) runTrial(ctx context.Context, trial Trial, wantsOutput bool) (outcome trialMessage, lookedUp redact.Secrets, err error) {
	values, err := json.Marshal(mapScalars(trial.Values, withVisibleFloats))
	if err != nil {
		return outcome, nil, err
	}
	child, err := takeChild(ctx)
	if err != nil {
		return outcome, nil, err
	}
	limit := min(max(cmp.Or(trial.Timeout, longestRender), shortestRender), longestRender)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	spare := context.AfterFunc(limited, child.kill)
	outcome, answered := child.converse(trialRequest{c.files, values, trial.Release, trial.Capabilities, wantsOutput}, func(ref kube.Ref) lookupAnswer {
		answer := lookUp(limited, trial.Cluster, ref)
		lookedUp = append(lookedUp, kube.SecretsIn(answer.Objects)...)
		if trial.DisguisesSecrets {
			disguiseSecrets(answer.Objects)
		}
		return answer
	})
	spared := spare()
	child.giveBack(spared && answered && outcome.Exceeded == "")
	switch {
	case ctx.Err() != nil:
		return outcome, lookedUp, ctx.Err()
	case !spared:
		outcome.Exceeded = fmt.Sprintf("takes longer than the limit of %s", limit)
	case !answered:
		outcome.Exceeded = fmt.Sprintf("ran out of memory before the limit of %d MiB", maxRenderMemory>>20)
	case outcome.Exceeded == "":
		return outcome, lookedUp, nil
	}
	return outcome, lookedUp, input.Invalid("chart", "rendering it %s; look for a tpl, include or range without end, in its templates or in the values", outcome.Exceeded)
}

// lookUp answers a template's `lookup`. A kind that is not served gives nothing and no error, since its CRD may come
// before the apply does.
func lookUp(ctx context.Context, cluster *kube.Cluster, ref kube.Ref) (answer lookupAnswer) {
	var err error
	switch {
	case cluster == nil:
	case ref.Name != "":
		var found *kube.Object
		found, err = cluster.Get(ctx, ref)
		if found != nil {
			answer.Objects = []*kube.Object{found}
		}
	default:
		var found []kube.Object
		found, err = cluster.List(ctx, ref, metav1.ListOptions{})
		for i := range found {
			answer.Objects = append(answer.Objects, &found[i])
		}
	}
	if err != nil && !kube.IsUnserved(err) {
		answer.Failure = err.Error()
	}
	return answer
}

func disguiseSecrets(objects []*kube.Object) {
	for _, object := range objects {
		if !kube.IsSecret(object) {
			continue
		}
		disguised := kube.Fields{}
		for key, content := range kube.DataOf(object) {
			disguised[key] = disguiseText(content)
		}
		object.Object["stringData"] = disguised
		kube.FoldStringData(object)
	}
}

// withVisibleFloats keeps a whole float from becoming an integer in JSON. Templates tell the two apart.
func withVisibleFloats(scalar any) any {
	if number, isFloat := scalar.(float64); isFloat {
		return json.Number(strconv.FormatFloat(number, 'e', -1, 64))
	}
	return scalar
}
