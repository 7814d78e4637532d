# torchwick/_runtime.so: one file for every CPython, which lean wheels carry. It is built without
# Python's headers or torch's, and holds its own Python source and our licence notice.

set(version_file python/torchwick/_version.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_file} LICENSE)
file(READ ${version_file} text)
string(REGEX MATCH "\"(([0-9]+)\\.([0-9]+)\\.([0-9]+)[^\"]*)\"" found "${text}")
set(definitions "TORCHWICK_VERSION=\"${CMAKE_MATCH_1}\""
                "TORCHWICK_RELEASE_NUMBERS=${CMAKE_MATCH_2},${CMAKE_MATCH_3},${CMAKE_MATCH_4}")
file(READ data/support.tsv text)
foreach(name IN ITEMS oldest_lean_torch newest_tested_torch)
  string(REGEX MATCH "\n${name}\t([0-9.]+)" found "${text}")
  string(TOUPPER ${name} name)
  list(APPEND definitions "TORCHWICK_${name}=\"${CMAKE_MATCH_1}\"")
endforeach()

# See src/runtime/cpython/embedded.h.
file(GLOB modules CONFIGURE_DEPENDS src/runtime/embedded/*.py)
set(entries "")
foreach(file IN LISTS modules)
  cmake_path(GET file STEM name)
  file(READ "${file}" text)
  string(APPEND entries "    {\"${name}\", R\"python(${text})python\", nullptr},\n")
endforeach()
file(READ LICENSE licence)
file(CONFIGURE OUTPUT embedded_modules.cpp @ONLY CONTENT [[
#include "runtime/cpython/embedded.h"
std::span<torchwick::runtime::EmbeddedModule> torchwick::runtime::embedded_modules() {
  static EmbeddedModule modules[] = {
@entries@    {"LICENSE", R"text(@licence@)text", nullptr}};
  return modules;
}
]])

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/runtime/*.cpp)
# Every wheel holds the runtime, so what runs only at an import, or to make a message, is compiled small.
set(seldom_run src/record/build_record.cpp src/support/fields.cpp src/support/text.cpp)
list(TRANSFORM seldom_run PREPEND "${PROJECT_SOURCE_DIR}/")
foreach(name IN ITEMS cpython/embedded cpython/module_definition libtorch/operator_schema
                      libtorch/printing libtorch/python_errors libtorch/tensor_checks
                      python/annotations python/attach python/define_function python/entry
                      python/lean_module python/library python/newest_runtime python/raise
                      python/classes python/keep_alive python/object_entries
                      python/parameter_matching python/scope
                      python/record_check python/shared_classes python/signatures table/format
                      libtorch/schema_types libtorch/logging libtorch/storages table/aten_entries
                      table/blobs libtorch/autocast libtorch/boxed_calls libtorch/dispatcher
                      libtorch/ivalues libtorch/python_values libtorch/symbolic python/callbacks
                      python/operator_entries table/typed_operators libtorch/boxed_containers
                      libtorch/custom_classes libtorch/parsed_schemas table/boxed_entries)
  list(APPEND seldom_run "${PROJECT_SOURCE_DIR}/src/runtime/${name}.cpp")
endforeach()
list(REMOVE_ITEM runtime_sources ${seldom_run})
include(cmake/runtime_source.cmake)
list(FILTER runtime_sources EXCLUDE REGEX "_${other_system}\\.cpp$")
add_library(runtime_support OBJECT ${seldom_run} "${PROJECT_BINARY_DIR}/embedded_modules.cpp")
add_library(_runtime MODULE ${runtime_sources})
foreach(target IN ITEMS runtime_support _runtime)
  # One translation unit for all its folders, because every call crosses them and must be inlined.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 PREFIX "")
  target_include_directories(${target} PRIVATE src include)
  target_compile_definitions(${target} PRIVATE ${definitions})
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  target_link_libraries(${target} PRIVATE warnings)
endforeach()
target_compile_options(runtime_support PRIVATE $<$<CONFIG:Release>:-Os>)
target_link_libraries(_runtime PRIVATE runtime_support ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(_runtime PRIVATE LINKER:--gc-sections)
if(WIN32)
  target_sources(_runtime PRIVATE src/runtime/exports.def)
  target_compile_options(_runtime PRIVATE -Wno-attributes)
  target_link_libraries(_runtime PRIVATE dbghelp -static)
  set_target_properties(_runtime PROPERTIES SUFFIX .pyd)
endif()
