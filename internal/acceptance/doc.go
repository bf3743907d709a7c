// Package acceptance tests the provider and the modules as a user runs them, against the servers of testenv. Most tests
// have the harness play Terraform's part. Those that name a CLI run the provider's binary through that.
// Each feature has a package below this one, and package fixture has what they share.
package acceptance
