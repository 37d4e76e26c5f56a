# Defines qagn_libtorch. find_package(Torch) would insist on a CUDA toolkit where torch is a CUDA build, as PyPI's is,
# though the host compiles no CUDA and that build brings the libraries that it needs.
add_library(qagn_libtorch INTERFACE)
if(TARGET torch)  # the enclosing project has found its own
  target_link_libraries(qagn_libtorch INTERFACE torch)
  return()
endif()

# CMAKE_PREFIX_PATH may name a libtorch's root, or torch.utils.cmake_prefix_path.
find_path(Torch_DIR TorchConfig.cmake PATH_SUFFIXES Torch share/cmake/Torch REQUIRED)
get_filename_component(torch_root "${Torch_DIR}/../../.." ABSOLUTE)
target_include_directories(qagn_libtorch SYSTEM INTERFACE
                           "${torch_root}/include" "${torch_root}/include/torch/csrc/api/include")
foreach(name torch torch_cpu c10)
  find_library(QAGN_${name}_LIBRARY ${name} HINTS "${torch_root}/lib" REQUIRED)
  target_link_libraries(qagn_libtorch INTERFACE "${QAGN_${name}_LIBRARY}")
endforeach()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Nothing calls into libtorch itself, but loading it is what loads the GPU's kernels.
  target_link_options(qagn_libtorch INTERFACE "LINKER:--no-as-needed")
endif()
