# `make demo` plays a simulated game and `make test` runs the tests. Both first install what is missing.

# Where rustup puts cargo, which a shell that was open before the install does not know.
export PATH := $(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)
export RUSTFLAGS ?= $(shell scripts/cpu-flags)

.PHONY: build demo package parts test tools

build: tools
	cargo build --release --locked

demo: tools
	cargo run --release --locked -- play --sim --demo $(ARGS)

# In the release profile, since physics and vision are too slow without it. Cargo runs one test program at a time,
# so the real-time test has the machine to itself.
test: tools
	cargo test --release --locked --workspace --no-fail-fast

# A .deb in target/package. It is built apart, for any processor, unless PROGRAM names a jenga that is built already.
package: tools
ifndef PROGRAM
	RUSTFLAGS= cargo build --release --locked --target-dir target/portable
endif
	scripts/build-deb "$(or $(PROGRAM),target/portable/release/jenga)"

# STL files in target/parts, laid as they should be printed.
parts:
	@scripts/export-parts $(or $(ARM),wx250s)

tools:
	@scripts/install-tools
