package testenv

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Controller is a real controller's process.
type Controller struct {
	*exec.Cmd
	// Stop kills it and its children.
	Stop func()
}

// ControllerFiles returns a controller's program and its CRDs, from the folder that CAPT_CONTROLLERS names.
func ControllerFiles(name string) (program string, crds []string, err error) {
	folder := os.Getenv("CAPT_CONTROLLERS")
	if folder == "" {
		return "", nil, errors.New("CAPT_CONTROLLERS is not set; name the folder of the controllers, as CONTRIBUTING.md describes")
	}
	program = filepath.Join(folder, name)
	if _, err := exec.LookPath(program); err != nil {
		return "", nil, fmt.Errorf("CAPT_CONTROLLERS lacks %s: %w", name, err)
	}
	crds, _ = filepath.Glob(filepath.Join(folder, "crds", name, "*.yaml"))
	if len(crds) == 0 {
		return "", nil, fmt.Errorf("CAPT_CONTROLLERS lacks the CRDs of %s, as crds/%[1]s/*.yaml", name)
	}
	return program, crds, nil
}

// InstallControllerCRDs installs the CRDs of controllers.
func (c *Cluster) InstallControllerCRDs(names ...string) error {
	var documents []string
	for _, name := range names {
		_, files, err := ControllerFiles(name)
		if err != nil {
			return err
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			documents = append(documents, string(content))
		}
	}
	return c.InstallCRDs(strings.Join(documents, "\n---\n"))
}

// StartController runs a controller as the admin. healthFlag sets the address of its probes, and is "" if it has none.
func (c *Cluster) StartController(name, healthFlag string, env []string, args ...string) (*Controller, error) {
	program, _, err := ControllerFiles(name)
	if err != nil {
		return nil, err
	}
	ready := func() error { return nil }
	if healthFlag != "" {
		address := FreeAddress()
		args = append(args, healthFlag+"="+address)
		ready = answersOK(http.DefaultClient, "http://"+address+"/readyz")
	}
	command := exec.Command(program, args...)
	command.Env = append([]string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.dir, "SSL_CERT_FILE=" + c.env.CA.File, "AWS_EC2_METADATA_DISABLED=true"}, env...)
	stop, err := c.env.start(command, ready)
	if err == nil {
		c.stops = append(c.stops, stop)
	}
	return &Controller{Cmd: command, Stop: stop}, err
}

// Log returns the end of what the controller has printed.
func (c *Controller) Log() string {
	content, _ := os.ReadFile(c.Stdout.(*os.File).Name())
	return string(content[max(0, len(content)-4000):])
}
