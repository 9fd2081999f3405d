# TAGS=cuda moves any target to the GPU. ARGS is passed to suri train or to the benchmarks.
TAGS ?=
ARGS ?=

go := scripts/go-with-tags '$(TAGS)'

# These have little concurrency of their own, and are slow to build twice. test-rest, which CI runs, has them under the race detector.
sequential := /(internal/compile|cmd/surigen|bench|ratings)(/|$$)

.PHONY: run build test test-rest test-long bench generate lint dist clean help

run: build ## Train a recommender, on generated ratings unless ARGS names a file
	bin/suri train $(ARGS)

build: ## Build bin/suri
	@scripts/build-suri '$(TAGS)'

test: ## Run the tests with and without the race detector, then the code in the docs
	$(go) test -vet=off ./...
	$(go) test -vet=off -race $$(go list ./... | grep -Ev '$(sequential)')
	scripts/check-docs '$(TAGS)'

test-rest: ## Run what test leaves out to save time
	$(go) test ./internal/compile/differential -run NativeAndHosted -seed 2 -programs 150 -nests 0
	$(go) test -race $$(go list ./... | grep -E '$(sequential)')

test-long: ## Run the exhaustive tests, many more random programs, the fuzzers, and all under the race detector
	scripts/test-long

bench: ## Run the benchmarks beside their baselines, and draw bin/bench.svg
	@mkdir -p bin
	$(go) run ./bench -chart bin/bench.svg $(ARGS)

generate: ## Regenerate every kernel's launcher, C and CUDA
	go tool surigen ./...

lint: ## Check the style, and that generated code is current; needs golangci-lint
	go tool surigen -check ./...
	golangci-lint run

dist: ## Build CUDA binaries in dist/ for a GPU machine without Go; dist/run runs them
	scripts/build-dist dist

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
