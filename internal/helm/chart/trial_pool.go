package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// maxChildren bounds the memory of all trials together.
const maxChildren = 2

var (
	busyChildren = make(chan struct{}, maxChildren)
	// idleChildren wait for the next render, since starting one costs more than most renders. They end with this process.
	idleChildren = make(chan *child, maxChildren)
)

// child is a process that runs ServeTrials.
type child struct {
	command *exec.Cmd
	encoder *json.Encoder
	decoder *json.Decoder
}

// takeChild waits for a child, which must be given back.
func takeChild(ctx context.Context) (*child, error) {
	select {
	case busyChildren <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case idle := <-idleChildren:
		return idle, nil
	default:
	}
	started, err := startChild()
	if err != nil {
		<-busyChildren
		return nil, fmt.Errorf("rendering in a child process: %w", err)
	}
	return started, nil
}

func startChild() (*child, error) {
	program, programErr := os.Executable()
	command := exec.Command(program, TrialCommand)
	command.Env = []string{"GOGC=100"}
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(programErr, inErr, outErr); err != nil {
		return nil, err
	}
	return &child{command: command, encoder: json.NewEncoder(in), decoder: json.NewDecoder(out)}, command.Start()
}

func (c *child) giveBack(usable bool) {
	if usable {
		idleChildren <- c
	} else {
		c.kill()
		_ = c.command.Wait() // It was killed.
	}
	<-busyChildren
}

func (c *child) kill() { _ = c.command.Process.Kill() }

// converse has the child render, and answers its look-ups. answered is false if it ended without an outcome.
func (c *child) converse(request trialRequest, lookUp func(kube.Ref) lookupAnswer) (outcome trialMessage, answered bool) {
	// A child that has ended cannot be written to, and what it said last tells why.
	_ = c.encoder.Encode(trialOrder{Render: &request})
	for {
		var message trialMessage
		if c.decoder.Decode(&message) != nil {
			return outcome, false
		}
		if message.Lookup == nil {
			return message, true
		}
		_ = c.encoder.Encode(trialOrder{Answer: lookUp(*message.Lookup)})
	}
}
