package backend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// nameOf reads "type {settings} VARIABLE=value". It is "" where the location is not known.
func nameOf(t *testing.T, description string) string {
	fields := strings.Fields(description)
	folder := t.TempDir()
	recorded := fmt.Sprintf(`{"version": 3, "backend": {"type": %q, "config": %s}}`, fields[0], fields[1])
	if err := os.WriteFile(filepath.Join(folder, "terraform.tfstate"), []byte(recorded), 0o600); err != nil {
		t.Fatal(err)
	}
	variables := map[string]string{}
	for _, entry := range fields[2:] {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	location, isKnown := Locate(folder, func(name string) string { return variables[name] })
	if !isKnown {
		return ""
	}
	return fmt.Sprintf("%q", location)
}

func TestStateIsNamedByWhereItIsStored(t *testing.T) {
	for _, c := range []struct {
		one, other string
		same       bool
	}{
		{`s3 {"bucket":"b","key":"k","assume_role":{"role_arn":"plan"}}`, `s3 {"bucket":"b","key":"k","access_key":"apply","endpoints":null}`, true},
		{`s3 {"bucket":"b","key":"k"}`, `s3 {"bucket":"b","key":"other"}`, false},
		{`s3 {"bucket":"b","key":"k"}`, `s3 {"bucket":"b","key":"k"} AWS_ENDPOINT_URL_S3=https://minio`, false},
		{`http {"address":null} TF_HTTP_ADDRESS=https://a/one`, `http {"address":null} TF_HTTP_ADDRESS=https://a/two`, false},
		{`http {"address":"https://job:1@a/one"}`, `http {} TF_HTTP_ADDRESS=https://job:2@a/one`, true},
		{`pg {"conn_str":"postgres://a:1@db/tf"}`, `pg {} PG_CONN_STR=postgres://b:2@db/tf?sslmode=require`, true},
		{`kubernetes {"host":"https://a","secret_suffix":"s"}`, `kubernetes {"host":"https://b","secret_suffix":"s"}`, false},
		{`cloud {"organization":"o","workspaces":{"name":"a","tags":null}}`, `cloud {"organization":"o","workspaces":{"name":"b"}}`, false},
		{`local {} TFC_WORKSPACE_ID=ws-1`, `local {} TFC_WORKSPACE_ID=ws-2`, false},
	} {
		one := nameOf(t, c.one)
		other := nameOf(t, c.other)
		if one == "" || other == "" || (one == other) != c.same {
			t.Errorf("%s is %s, and %s is %s", c.one, one, c.other, other)
		}
	}
}

func TestLocationThatIsNotWhollyKnownNamesNothing(t *testing.T) {
	for _, description := range []string{
		`local {"path":"a.tfstate"}`, `http {"address":null}`, `consul {"path":"p"}`, `pg {"conn_str":"postgres://"}`, `future {"bucket":"b"}`,
		`kubernetes {"secret_suffix":"s","in_cluster_config":true}`, `kubernetes {"secret_suffix":"s"}`,
	} {
		if name := nameOf(t, description); name != "" {
			t.Errorf("%s is %s", description, name)
		}
	}
}
