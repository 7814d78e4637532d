# Users' wheels carry the runtime, so it has to meet manylinux_2_28 on whatever system it is built.
# src/engine/plan/relink.cpp does the same for their own binaries.

# glibc 2.34 moved some functions into libc, with a new version. Each still answers to its old
# library and version, and a link records those if it meets a library like the old one first. Each
# argument after the name is a version on x86-64, or a function of the last version.
function(link_stand_in target soname)
  set(code "")
  set(versions "")
  foreach(word IN LISTS ARGN)
    if(NOT word MATCHES "^GLIBC_")
      string(APPEND code "extern \"C\" void ${word}() {}\n")
      string(APPEND functions_of_${version} " ${word};")
    elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
      set(version ${word})
    else()
      set(version GLIBC_2.17)
    endif()
    list(APPEND versions ${version})
  endforeach()
  list(REMOVE_DUPLICATES versions)
  set(script "")
  foreach(version IN LISTS versions)
    string(APPEND script "${version} { global:${functions_of_${version}} };\n")
  endforeach()

  string(MAKE_C_IDENTIFIER "old_${soname}" name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${code}")
  file(CONFIGURE OUTPUT ${name}.map CONTENT "${script}")
  add_library(${name} SHARED "${PROJECT_BINARY_DIR}/${name}.cpp")
  set_target_properties(${name} PROPERTIES NO_SONAME ON CXX_VISIBILITY_PRESET default
                                           LINK_DEPENDS "${PROJECT_BINARY_DIR}/${name}.map")
  target_link_options(${name} PRIVATE "LINKER:-soname,${soname}"
                      "LINKER:--version-script=${PROJECT_BINARY_DIR}/${name}.map")
  # As an option it comes before the libraries that a sanitizer or a toolchain adds.
  target_link_options(${target} PRIVATE
                      "SHELL:-Wl,--push-state,--no-as-needed \"$<TARGET_FILE:${name}>\" -Wl,--pop-state")
  add_dependencies(${target} ${name})
endfunction()

# Any further arguments are object libraries that it links.
function(fit_old_systems target)
  foreach(each IN ITEMS ${target} ${ARGN})
    target_compile_options(${each} PRIVATE "-include${PROJECT_SOURCE_DIR}/cmake/old_strings.h")
  endforeach()
  link_stand_in(${target} libdl.so.2
                GLIBC_2.2.5 dladdr dlclose dlerror dlopen dlsym dlvsym GLIBC_2.3.3 dladdr1 dlinfo)
  link_stand_in(${target} libpthread.so.0
                GLIBC_2.2.5 __pthread_key_create pthread_mutex_trylock pthread_once
                pthread_rwlock_rdlock pthread_rwlock_unlock pthread_rwlock_wrlock)

  add_library(old_symbols OBJECT cmake/old_symbols.cpp)
  set_target_properties(old_symbols PROPERTIES CXX_STANDARD 17)
  target_include_directories(old_symbols PRIVATE include)
  target_link_libraries(${target} PRIVATE old_symbols)
endfunction()
