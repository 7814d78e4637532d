# The runtime's source is installed too, so that a cross compiler can make the copy that a wheel for
# Windows carries. See src/commands/windows_runtime.h.

function(write_unit name)
  set(text "")
  foreach(definition IN LISTS definitions)
    string(REPLACE "=" " " definition "${definition}")
    string(APPEND text "#define ${definition}\n")
  endforeach()
  list(FILTER ARGN EXCLUDE REGEX "_posix\\.cpp$")
  foreach(file IN LISTS ARGN)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/src")
    string(APPEND text "#include \"${file}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT runtime_source/${name}.cpp CONTENT "${text}")
endfunction()

write_unit(often_run ${runtime_sources})
write_unit(seldom_run ${seldom_run} "${PROJECT_SOURCE_DIR}/src/embedded_modules.cpp")
install(DIRECTORY "${PROJECT_BINARY_DIR}/runtime_source/" src/runtime src/record src/support
        DESTINATION torchwick/runtime_source PATTERN "*_posix.cpp" EXCLUDE PATTERN embedded EXCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/embedded_modules.cpp" DESTINATION torchwick/runtime_source)
