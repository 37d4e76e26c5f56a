PYTHON ?= python3
TORCH ?= torch==2.13.0
DATA ?= ../shared/data
FUZZ_SECONDS ?= 600
CUDA_TORCH ?= torch==2.14.1
# What a usual PyTorch image lacks or has too old, and its Python.
WHEELS ?= bm25s cachetools cloudpickle docutils loky mdit-py-plugins msgspec platformdirs selectolax 'setuptools<82'
WHEELS_PYTHON ?= 3.12
CARRIED := $(wildcard build/wheels/*.whl)

BIN := .venv/bin
CORE := $(wildcard csrc/*.cpp csrc/*.h csrc/*.inc) setup.py pyproject.toml
CXX_FILES := $(wildcard csrc/*.cpp csrc/*.h export/cpp/*.cpp export/cpp/*.h tests/fuzz/*.cpp)

.PHONY: demo test lint format bench gpu gpu-wheels pretend-gpu embed fuzz elmo-peer default-model reader-model

demo: .venv/.base
	$(BIN)/qagn-predict examples/questions.jsonl --top-k 2

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup -rs

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: .venv/.dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	$(BIN)/clang-format -i $(CXX_FILES)

bench: .venv/.dev
	$(BIN)/pytest --benchmark-only

# Offline, with whichever PYTHON has a CUDA torch. That Python isn't changed: any wheels go to a folder of their own.
gpu: export PYTHONPATH := $(CURDIR)/build/gpu-packages
gpu: export HF_HUB_OFFLINE := 1
gpu:
	rm -rf build/gpu-packages
	$(if $(CARRIED),$(PYTHON) -m pip install --quiet --no-index --no-deps --target build/gpu-packages $(CARRIED))
	$(PYTHON) -m tests.gpu.requirements
	$(PYTHON) setup.py --quiet build_ext --inplace
	$(PYTHON) -m pytest tests/gpu -rs; tests=$$?; $(PYTHON) -m pytest bench/test_gpu.py --benchmark-only && exit $$tests

gpu-wheels:
	$(PYTHON) -m pip download --quiet --no-deps --only-binary=:all: --python-version $(WHEELS_PYTHON) \
		--platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 --dest build/wheels $(WHEELS)

# torch's CUDA build takes 5 GB, so it gets an environment of its own.
pretend-gpu: build/cuda/.ready
	QAGN_PRETEND_CUDA=1 OMP_NUM_THREADS=1 $(MAKE) gpu PYTHON=build/cuda/bin/python CARRIED=

build/cuda/.ready: $(CORE)
	$(PYTHON) -m venv build/cuda
	build/cuda/bin/pip install --quiet "$(CUDA_TORCH)" pybind11 pytest pytest-benchmark "setuptools>=77" \
		--editable ".[transformers]"
	touch $@

embed: .venv/.base
	cmake -S . -B build -DCMAKE_BUILD_TYPE=Release \
		-DCMAKE_PREFIX_PATH="$$($(BIN)/python -c 'import torch; print(torch.utils.cmake_prefix_path)')"
	cmake --build build --parallel 2

fuzz:
	CC=clang CXX=clang++ cmake -S . -B build/fuzz -DQAGN_FUZZ=ON -DQAGN_EMBED=OFF
	cmake --build build/fuzz --parallel 2
	mkdir -p build/fuzz/corpus
	cd build/fuzz && ./qagn-fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=10 corpus ../../tests/fuzz/seeds

# allennlp declares an old torch, so it gets an environment of its own, without its declared dependencies.
elmo-peer: build/allennlp/.ready .venv/.base
	build/allennlp/bin/python -m bench.elmo_peer $(DATA)/wikihop/train.jsonl

build/allennlp/.ready:
	$(PYTHON) -m venv build/allennlp
	build/allennlp/bin/pip install --quiet "$(TORCH)" numpy h5py 'transformers<5' spacy cached-path fairscale nltk \
		tensorboardX requests tqdm scikit-learn scipy pytest sentencepiece lmdb more-itertools termcolor dill base58
	build/allennlp/bin/pip install --quiet --no-deps allennlp==2.10.1 torchvision==0.15.2 pillow
	touch $@

default-model: .venv/.dev
	$(BIN)/python -m recipes.default $(DATA) qagn/bundled/default
	$(BIN)/python -m recipes.accurate $(DATA) build/default/held-out.jsonl qagn/bundled/accurate

reader-model: .venv/.dev
	$(BIN)/python -m recipes.reader files $(DATA) build/reader
	$(BIN)/qagn train build/reader/stories.jsonl --valid build/reader/held-out.jsonl --preset mhpgm -o build/reader/mhpgm
	mkdir -p qagn/bundled/reader
	cp build/reader/mhpgm/config.json build/reader/mhpgm/weights.safetensors qagn/bundled/reader

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable .
	touch $@

.venv/.dev: $(CORE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[dev]"
	touch $@ .venv/.base
