// Package acceptance tests the provider and the modules as a user runs them, against the servers of testenv. Most tests
// have the harness play Terraform's part. Those that name a CLI run the provider's binary through that.
package acceptance
