package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Limits on one render. Its time is the resource's timeout, within these bounds.
const (
	maxRenderMemory = 512 << 20
	maxRenderOutput = 64 << 20
	shortestRender  = 10 * time.Second
	longestRender   = 2 * time.Minute
)

// trialSlots bounds the memory of all trials together.
var trialSlots = make(chan struct{}, 2)

// Trial is a render in a child process, which unlike a goroutine can be stopped. Helm renders a chart in this
// process only after it has stayed within the limits there.
type Trial struct {
	Values       input.Values
	Release      chartutil.ReleaseOptions
	Capabilities *chartutil.Capabilities
	// Cluster serves `lookup`. Without one, nothing is found.
	Cluster *kube.Cluster
	Timeout time.Duration
}

// trialRequest is the first message to the child. The others are lookupAnswers.
type trialRequest struct {
	Files        []*loader.BufferedFile
	Values       json.RawMessage
	Release      chartutil.ReleaseOptions
	Capabilities *chartutil.Capabilities
}

// trialMessage is what the child sends: a look-up, or its last word.
type trialMessage struct {
	Lookup *kube.Ref
	// Exceeded names the limit that was passed.
	Exceeded string
}

type lookupAnswer struct{ Objects []*kube.Object }

// Try refuses a chart whose render passes a limit. Any other fault is left for Helm to report.
func (c *Chart) Try(ctx context.Context, trial Trial) error {
	select {
	case trialSlots <- struct{}{}:
		defer func() { <-trialSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	limit := min(max(cmp.Or(trial.Timeout, longestRender), shortestRender), longestRender)
	limited, stop := context.WithTimeout(ctx, limit)
	defer stop()
	exceeded, err := c.runTrial(limited, trial)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		exceeded = fmt.Sprintf("takes longer than the limit of %s", limit)
	case errors.Is(err, errDied):
		exceeded = fmt.Sprintf("ran out of memory before the limit of %d MiB", maxRenderMemory>>20)
	case err != nil:
		return fmt.Errorf("rendering in a child process: %w", err)
	}
	if exceeded == "" {
		return nil
	}
	return input.Invalid("chart", "rendering it %s; look for a tpl, include or range without end, in its templates or in the values", exceeded)
}

var errDied = errors.New("it ended without an answer")

func (c *Chart) runTrial(ctx context.Context, trial Trial) (exceeded string, err error) {
	program, programErr := os.Executable()
	values, valuesErr := json.Marshal(withVisibleFloats(trial.Values))
	child := exec.CommandContext(ctx, program, TrialCommand)
	child.Env = []string{"GOGC=100"}
	toChild, inErr := child.StdinPipe()
	fromChild, outErr := child.StdoutPipe()
	if err := errors.Join(programErr, valuesErr, inErr, outErr); err != nil {
		return "", err
	}
	if err := child.Start(); err != nil {
		return "", err
	}
	// The child ends when its input does.
	defer func() { _, _ = toChild.Close(), child.Wait() }()
	return converse(ctx, trial.Cluster, toChild, fromChild, trialRequest{c.files, values, trial.Release, trial.Capabilities})
}

func converse(ctx context.Context, cluster *kube.Cluster, toChild io.Writer, fromChild io.Reader, request trialRequest) (exceeded string, err error) {
	encoder, decoder := json.NewEncoder(toChild), json.NewDecoder(fromChild)
	// A child that has ended cannot be written to, and what it said last tells why.
	_ = encoder.Encode(request)
	for {
		var message trialMessage
		if decoder.Decode(&message) != nil {
			return "", errDied
		}
		if message.Lookup == nil {
			return message.Exceeded, nil
		}
		_ = encoder.Encode(lookUp(ctx, cluster, *message.Lookup))
	}
}

// lookUp finds nothing on an error, which Helm's own look-up will meet and report.
func lookUp(ctx context.Context, cluster *kube.Cluster, ref kube.Ref) (answer lookupAnswer) {
	switch {
	case cluster == nil:
	case ref.Name != "":
		if found, _ := cluster.Get(ctx, ref); found != nil {
			answer.Objects = []*kube.Object{found}
		}
	default:
		found, _ := cluster.List(ctx, ref, metav1.ListOptions{})
		for i := range found {
			answer.Objects = append(answer.Objects, &found[i])
		}
	}
	return answer
}

// withVisibleFloats keeps a whole float from becoming an integer in JSON. Templates tell the two apart.
func withVisibleFloats(value any) any {
	switch value := value.(type) {
	case float64:
		return json.Number(strconv.FormatFloat(value, 'e', -1, 64))
	case input.Values:
		converted := make(input.Values, len(value))
		for key, child := range value {
			converted[key] = withVisibleFloats(child)
		}
		return converted
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = withVisibleFloats(item)
		}
		return converted
	}
	return value
}
