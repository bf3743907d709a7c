package acceptance

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestWriteOnlySecretData(t *testing.T) {
	f := newFixture(t)
	configure := func(revision int, data, user string) {
		f.blocks(coreObject("this", "Secret", `name = "login"`, `secret_data = { user = "`+user+`" }`,
			"secret_data_wo = { "+data+" }", fmt.Sprint("secret_data_wo_revision = ", revision)))
	}
	holds := func(values string) {
		f.Helper()
		f.equal(f.secretKey("login", "password")+" "+f.secretKey("login", "pin"), values)
	}
	configure(1, `password = "a"`, "admin")
	f.settles()
	configure(1, `password = "b"`, "admin")
	f.quiet()
	configure(1, `password = "b"`, "root")
	f.settles()
	holds("a ")
	configure(1, `password = "b", pin = "b"`, "root")
	f.settles()
	holds("a b")
	f.patch("secret/login", `{"stringData": {"password": "edited"}}`)
	f.quiet()
	configure(1, `password = "c", pin = "c"`, "root")
	f.patch("secret/login", `{"data": {"pin": null}}`)
	f.settles("differs at /data/pin")
	holds("edited c")
	configure(2, `password = "d"`, "root")
	f.settles()
	holds("d ")
	configure(2, `password = "e"`, "root")
	f.kubectl("delete secret/login")
	f.settles()
	holds("e ")
}

func TestWriteOnlyValues(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", env.AppChart().With("templates/bad.yaml", "{{ if .Values.bad }}{apiVersion: v1, kind: ConfigMap, metadata: {name: BAD}}{{ end }}"))
	configure := func(revision int, password, more string) {
		f.release(`values_wo = "password: `+password+`"`, fmt.Sprint("values_wo_revision = ", revision), more)
	}
	holds := func(password string) {
		f.Helper()
		f.has(f.helm("get values app"), "password: "+password)
	}
	configure(1, "first-one", "")
	f.settles()
	configure(1, "second-one", "")
	f.quiet()
	configure(1, "second-one", `values = ["greeting: hi"]`)
	f.settles()
	holds("first-one")

	// A rotation that fails and is given up leaves no trace.
	configure(2, "third-one", `values = ["bad: true"]`)
	f.fails("apply", "BAD", "!third-one", "!first-one")
	configure(1, "fourth-one", "")
	f.settles()
	holds("first-one")
	configure(2, "fifth-one", "atomic = true\nvalues = [\"bad: true\"]")
	f.fails("apply", "rolled back")
	holds("first-one")
	configure(2, "sixth-one", "")
	f.settles()
	holds("sixth-one")

	f.helm("rollback app 1")
	configure(2, "seventh-one", "")
	f.settles()
	holds("sixth-one")
}

func TestEphemeralValuesReachNoFile(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	server := env.NewChartServer()
	f.check(server.Publish(env.AppChart().With("templates/NOTES.txt", "Log in with {{ .Values.password }}, or {{ b64enc .Values.password }}")))
	server.RequirePassword(plainCanary)
	f.setenv("TF_LOG=trace", "TF_LOG_PATH="+filepath.Join(f.project.Dir, "trace.log"), "TF_VAR_secret="+plainCanary)
	for revision := range 2 {
		f.blocks("variable \"secret\" {\ntype = string\nephemeral = true\n}",
			coreObject("this", "Secret", `name = "login"`, "secret_data_wo = { password = var.secret }", fmt.Sprint("secret_data_wo_revision = ", revision+1)),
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
		f.tells(0, "plan -out=saved")
		f.tells(0, "show -json saved")
		f.tells(0, "apply saved")
	}
	f.equal(f.secretKey("login", "password"), plainCanary)
	f.has(f.helm("get values app"), plainCanary)
	f.hasNoCanary(f.get("secrets", ".items[*].metadata"))
	f.check(fs.WalkDir(os.DirFS(f.project.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".tf") {
			f.hasNoCanary(f.read(path))
		}
		return err
	}))
}
