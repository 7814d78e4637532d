# Has torchwick build whatever uses torch in an unchanged project. `torchwick run` names this file
# in the variable CMAKE_TOOLCHAIN_FILE. It leaves the choice of compilers as it is.
foreach(_torchwick_name PYTHON NEXT_TOOLCHAIN_FILE TORCH_ROOT)
  if(DEFINED ENV{TORCHWICK_${_torchwick_name}})
    set(TORCHWICK_${_torchwick_name} "$ENV{TORCHWICK_${_torchwick_name}}" CACHE INTERNAL "")
  endif()
endforeach()
if(TORCHWICK_NEXT_TOOLCHAIN_FILE)
  include("${TORCHWICK_NEXT_TOOLCHAIN_FILE}")
endif()

get_property(_torchwick_in_test GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT _torchwick_in_test AND NOT COMMAND _torchwick_wrap_project)
  # An isolated build does not have the user's torch in its own folders.
  if(TORCHWICK_TORCH_ROOT)
    list(APPEND CMAKE_PREFIX_PATH "${TORCHWICK_TORCH_ROOT}/share/cmake")
  endif()
  include("${CMAKE_CURRENT_LIST_DIR}/wrap.cmake")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _torchwick_wrap_project)
endif()
