VERSION := 0.2.0
BINARY := terraform-provider-capt
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
PLUGINS ?= $(HOME)/.terraform.d/plugins
# Prints a tool's path, and installs the tool first if need be.
TOOL := go run ./internal/tools/tool

# One set of build flags, so that the build cache serves every target.
export CGO_ENABLED := 0
export CHECKPOINT_DISABLE := 1
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build install demo unit test e2e bench lint docs docs-check release-check

build:
	go build -ldflags='-s -w' -o $(BINARY) .

# Terraform and OpenTofu each look under the name of their own registry.
install: build
	for registry in registry.terraform.io registry.opentofu.org; do \
		folder="$(PLUGINS)/$$registry/capt-project/capt/$(VERSION)/$(PLATFORM)"; \
		mkdir -p "$$folder" && cp $(BINARY) "$$folder/$(BINARY)_v$(VERSION)" || exit 1; \
	done

demo:
	@go run ./internal/tools/demo

# What needs no server. The race detector needs cgo, and so a C compiler and a build of its own.
unit:
	CGO_ENABLED=1 go test -race $(TESTARGS) $$(go list ./... | grep -v -e /acceptance -e /dnstest)

test:
	TF_ACC=1 go test -p 1 -parallel 6 -count 1 -timeout 60m $(TESTARGS) ./...

# Against the real controllers in the folder that CAPT_CONTROLLERS names. It needs Linux.
e2e:
	go test -tags e2e -run '^TestE2E' -parallel 3 -count 1 -timeout 75m $(TESTARGS) ./internal/acceptance

bench:
	@go run ./internal/tools/bench $(BENCHARGS)

lint:
	tool=$$($(TOOL) golangci-lint) && "$$tool" run
	go vet ./...
	tool=$$($(TOOL) terraform) && "$$tool" fmt -check -diff -recursive
	tool=$$($(TOOL) tflint) && TFLINT_DISABLE_VERSION_CHECK=1 "$$tool" --recursive --config "$(CURDIR)/.tflint.hcl"

docs:
	go run ./internal/tools/docs

docs-check:
	go run ./internal/tools/docs -check

release-check:
	go run ./internal/tools/releasecheck
