PYTHON ?= python3
TORCH ?= torch==2.13.0
DATA ?= ../shared/data
FUZZ_SECONDS ?= 600

BIN := .venv/bin
CORE := $(wildcard csrc/*.cpp csrc/*.h csrc/*.inc) setup.py pyproject.toml
CXX_FILES := $(wildcard csrc/*.cpp csrc/*.h export/cpp/*.cpp export/cpp/*.h tests/fuzz/*.cpp)

.PHONY: demo test lint format bench gpu embed fuzz elmo-peer default-model reader-model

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

# Installs nothing, so that it runs offline on whichever Python has a CUDA torch and qagn's dependencies.
gpu:
	$(PYTHON) setup.py --quiet build_ext --inplace
	$(PYTHON) -c "import torch, sys; sys.exit(0 if torch.cuda.is_available() else 'torch sees no CUDA device')"
	$(PYTHON) -m pytest tests/gpu
	$(PYTHON) -m pytest bench/test_gpu.py --benchmark-only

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
	$(BIN)/python -m recipes.accurate build/default/held-out.jsonl qagn/bundled/accurate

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
