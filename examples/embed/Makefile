# Builds the library in OUT, beside copies of the Python files. TAGS=cuda makes one that also runs on a GPU.
TAGS ?=
PYTHON ?= python3

root := ../..
OUT ?= $(abspath $(root)/bin/embed)
go := $(root)/scripts/go-with-tags '$(TAGS)'

.PHONY: all library check-c check-python bench

# The library may need NVIDIA's driver, which the machine that builds it need not have.
all: library
	$(CC) -std=c11 -Wall -Wextra -Werror -O2 -I. -o $(OUT)/train c/train.c -L$(OUT) -lsuri_embed -lm \
		-Wl,--allow-shlib-undefined,-rpath,'$$ORIGIN'

library:
	$(go) build -buildmode=c-shared -o $(OUT)/libsuri_embed.so .
	rm $(OUT)/libsuri_embed.h
	cp suri_embed.h python/*.py $(OUT)

# Beside PyTorch's libraries, dlopen has room for little thread-local storage, so its size is checked too.
check-c: all
	$(OUT)/train
	test $$(($$(readelf -lW $(OUT)/libsuri_embed.so | awk '$$1 == "TLS" { print $$6 }'))) -le 256

check-python: library
	$(PYTHON) $(OUT)/test_suri_torch.py

bench: library
	PYTHON=$(PYTHON) PYTHONPATH=$(OUT) $(go) run $(root)/bench -run embedding/embedded
