include(libtorch.cmake)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_library(qagn SHARED c_interface.cpp host.cpp json.cpp question.cpp supports.cpp)
add_library(qagn::qagn ALIAS qagn)
target_include_directories(qagn PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/csrc)
target_compile_features(qagn PRIVATE cxx_std_20)  # for libtorch's headers
target_link_libraries(qagn PRIVATE qagn::core qagn_libtorch nlohmann_json::nlohmann_json)

add_executable(qagn-embed main.cpp)
target_compile_features(qagn-embed PRIVATE cxx_std_17)
target_link_libraries(qagn-embed PRIVATE qagn qagn::core Threads::Threads)
set_target_properties(qagn-embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
