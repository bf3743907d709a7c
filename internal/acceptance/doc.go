// Package acceptance tests the provider's binary and the modules as a user runs them: through the real terraform
// and tofu, against the servers of testenv.
package acceptance
