package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const upgradeStep = "upgrade"

type step struct {
	name string
	run  func(context.Context, *side) error
}

var steps = []step{
	{"install", func(ctx context.Context, s *side) error { return s.apply(ctx, s.chart.old, "first") }},
	{"a controller's writes", func(ctx context.Context, s *side) error {
		return errors.Join(s.playControllers(ctx), s.apply(ctx, s.chart.old, "first"))
	}},
	{"a value", func(ctx context.Context, s *side) error { return s.apply(ctx, s.chart.old, "second") }},
	{upgradeStep, func(ctx context.Context, s *side) error { return s.apply(ctx, s.chart.new, "second") }},
	{"destroy", func(ctx context.Context, s *side) error { return s.terraform(ctx, "destroy") }},
}

// comparison is that of one chart.
type comparison struct {
	env       *testenv.Env
	intended  []intendedDifference
	out       io.Writer
	showPlans bool
}

func (c comparison) run(ctx context.Context, folder string) error {
	chart, err := findChart(folder)
	if err != nil {
		return err
	}
	ours := &side{chart: chart, configuration: ourConfiguration}
	peer := &side{chart: chart, configuration: peerConfiguration}
	var starting errgroup.Group
	for _, s := range []*side{ours, peer} {
		defer s.stop()
		starting.Go(func() error { return s.start(ctx, c.env) })
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	findings := 0
	for _, step := range steps {
		found, err := c.take(ctx, step, ours, peer)
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		for _, finding := range found {
			fmt.Fprintf(c.out, "  %s: %s\n", step.name, finding)
		}
		findings += len(found)
	}
	fmt.Fprintf(c.out, "%s: %d findings\n", filepath.Base(folder), findings)
	if findings > 0 {
		return errors.New("see its findings above")
	}
	return nil
}

// take runs a step on both sides. A step that fails on both is compared all the same.
func (c comparison) take(ctx context.Context, step step, ours, peer *side) (findings []string, err error) {
	peerDone := make(chan error)
	go func() { peerDone <- step.run(ctx, peer) }()
	ourErr := step.run(ctx, ours)
	peerErr := <-peerDone
	switch {
	case ourErr != nil && peerErr == nil:
		return nil, fmt.Errorf("only ours fails: %w", ourErr)
	case peerErr != nil:
		fmt.Fprintf(c.out, "  (%s: the peer fails; ours fails too: %t) %s\n", step.name, ourErr != nil, lastError(peerErr.Error()))
	}
	before := ours.snapshot
	if err := errors.Join(ours.observe(ctx), peer.observe(ctx)); err != nil {
		return nil, err
	}
	for _, d := range differences(before, ours.snapshot, peer.snapshot) {
		if ours.isForeign(d.object) || !d.isAmong(c.intended) {
			findings = append(findings, d.String())
		}
	}
	if step.name == upgradeStep && ourErr == nil {
		findings = append(findings, c.checkChangeSet(before, ours)...)
	}
	return findings, nil
}

// checkChangeSet returns the deletions and images of an upgrade that its plan did not name.
func (c comparison) checkChangeSet(before snapshot, ours *side) (findings []string) {
	if c.showPlans {
		fmt.Fprintln(c.out, ours.output)
	}
	deletions := ours.snapshot.deletionsSince(before)
	images := ours.snapshot.imagesSince(before)
	for _, text := range notIn(ours.output, append(deletions, images...)) {
		findings = append(findings, "the plan does not say: "+text)
	}
	fmt.Fprintf(c.out, "  (upgrade: %d deletions and %d changed images, of which the plan misses %d)\n", len(deletions), len(images), len(findings))
	return findings
}
