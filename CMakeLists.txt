# The C++ core, the embedding library and the fuzzer. setup.py builds the Python extension.
cmake_minimum_required(VERSION 3.18)
project(qagn LANGUAGES C CXX)

option(QAGN_EMBED "Build the library that embeds an exported model; needs libtorch and nlohmann_json" ON)
option(QAGN_FUZZ "Build the fuzzer, with AddressSanitizer and UBSan; needs Clang" OFF)

file(GLOB core_sources CONFIGURE_DEPENDS csrc/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "bindings.cpp$")
add_library(qagn_core STATIC ${core_sources})
add_library(qagn::core ALIAS qagn_core)
target_include_directories(qagn_core PUBLIC csrc)
target_compile_features(qagn_core PUBLIC cxx_std_20)
set_target_properties(qagn_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT MSVC)
  # Fused multiply-adds would round features differently from one processor to the next.
  target_compile_options(qagn_core PRIVATE -ffp-contract=off)
endif()

if(QAGN_EMBED)
  add_subdirectory(export/cpp)
endif()

if(QAGN_FUZZ)
  target_compile_options(qagn_core PUBLIC -g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(qagn_core PUBLIC _GLIBCXX_ASSERTIONS)
  add_executable(qagn-fuzz tests/fuzz/fuzz.cpp)
  target_link_libraries(qagn-fuzz PRIVATE qagn_core -fsanitize=fuzzer,address,undefined)
endif()
