# `make demo` plays a simulated game and `make test` runs the tests. Both first install what is missing.

# Where rustup puts cargo, which a shell that was open before the install does not know.
export PATH := $(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)
export RUSTFLAGS ?= $(shell scripts/cpu-flags)

.PHONY: build demo test tools

build: tools
	cargo build --release --locked

demo: tools
	cargo run --release --locked -- play --sim $(ARGS)

# In the release profile, since physics and vision are too slow without it. Cargo runs one test program at a time,
# so the real-time test has the machine to itself.
test: tools
	cargo test --release --locked --workspace --no-fail-fast

tools:
	@scripts/install-tools
