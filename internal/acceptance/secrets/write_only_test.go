package secrets_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestWriteOnlySecretData(t *testing.T) {
	f := fixture.New(t)
	configure := func(revision int, data, user string) {
		f.Blocks(fixture.CoreObject("this", "Secret", `name = "login"`, `secret_data = { user = "`+user+`" }`,
			"secret_data_wo = { "+data+" }", fmt.Sprint("secret_data_wo_revision = ", revision)))
	}
	holds := func(values string) {
		f.Helper()
		f.Equal(f.SecretKey("login", "password")+" "+f.SecretKey("login", "pin"), values)
	}
	configure(1, `password = "a"`, "admin")
	f.Settles()
	configure(1, `password = "b"`, "admin")
	f.Quiet()
	configure(1, `password = "b"`, "root")
	f.Settles()
	holds("a ")
	configure(1, `password = "b", pin = "b"`, "root")
	f.Settles()
	holds("a b")
	f.Patch("secret/login", `{"stringData": {"password": "edited"}}`)
	f.Quiet()
	configure(1, `password = "c", pin = "c"`, "root")
	f.Patch("secret/login", `{"data": {"pin": null}}`)
	f.Settles("differs at /data/pin")
	holds("edited c")
	configure(2, `password = "d"`, "root")
	f.Settles()
	holds("d ")
	configure(2, `password = "e"`, "root")
	f.Kubectl("delete secret/login")
	f.Settles()
	holds("e ")
}

func TestWriteOnlyValues(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.Env.AppChart().With("templates/bad.yaml", "{{ if .Values.bad }}{apiVersion: v1, kind: ConfigMap, metadata: {name: BAD}}{{ end }}"))
	configure := func(revision int, password, more string) {
		f.Release(`values_wo = "password: `+password+`"`, fmt.Sprint("values_wo_revision = ", revision), more)
	}
	holds := func(password string) {
		f.Helper()
		f.Has(f.Helm("get values app"), "password: "+password)
	}
	configure(1, "first-one", "")
	f.Settles()
	configure(1, "second-one", "")
	f.Quiet()
	configure(1, "second-one", `values = ["greeting: hi"]`)
	f.Settles()
	holds("first-one")

	// A rotation that fails and is given up leaves no trace.
	configure(2, "third-one", `values = ["bad: true"]`)
	f.Fails("apply", "BAD", "!third-one", "!first-one")
	configure(1, "fourth-one", "")
	f.Settles()
	holds("first-one")
	configure(2, "fifth-one", "atomic = true\nvalues = [\"bad: true\"]")
	f.Fails("apply", "rolled back")
	holds("first-one")
	configure(2, "sixth-one", "")
	f.Settles()
	holds("sixth-one")

	f.Helm("rollback app 1")
	configure(2, "seventh-one", "")
	f.Settles()
	holds("sixth-one")
}

func TestEphemeralValuesReachNoFile(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	server := fixture.Env.NewChartServer()
	f.Check(server.Publish(fixture.Env.AppChart().With("templates/NOTES.txt", "Log in with {{ .Values.password }}, or {{ b64enc .Values.password }}")))
	server.RequirePassword(fixture.PlainCanary)
	f.AddEnv("TF_LOG=trace", "TF_LOG_PATH="+filepath.Join(f.Project.Dir, "trace.log"), "TF_VAR_secret="+fixture.PlainCanary)
	for revision := range 2 {
		f.Blocks("variable \"secret\" {\ntype = string\nephemeral = true\n}",
			fixture.CoreObject("this", "Secret", `name = "login"`, "secret_data_wo = { password = var.secret }", fmt.Sprint("secret_data_wo_revision = ", revision+1)),
			fmt.Sprintf(`resource "capt_helm_release_safe" "app" {
				name                   = "app"
				namespace              = "NS"
				chart                  = "app"
				repository             = %q
				repository_username    = "me"
				repository_password_wo = var.secret
				values                 = ["greeting: round %d"]
				values_wo              = yamlencode({ password = var.secret })
			}`, server.URL, revision))
		f.Tells(0, "plan -out=saved")
		f.Tells(0, "show -json saved")
		f.Tells(0, "apply saved")
	}
	f.Equal(f.SecretKey("login", "password"), fixture.PlainCanary)
	f.Has(f.Helm("get values app"), fixture.PlainCanary)
	f.HasNoCanary(f.Get("secrets", ".items[*].metadata"))
	f.Check(fs.WalkDir(os.DirFS(f.Project.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".tf") {
			f.HasNoCanary(f.Read(path))
		}
		return err
	}))
}
