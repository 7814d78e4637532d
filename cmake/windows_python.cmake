# What FindPython would set, for a Python for Windows that a cross build cannot run. WINDOWS_PYTHON
# is its folder.
set(Python_VERSION 3.12)
set(Python_INTERPRETER_ID Python)
set(Python_INCLUDE_DIRS "${WINDOWS_PYTHON}/include")
set(NB_SUFFIX .cp312-win_amd64.pyd)
set(Python_SOSABI "")
add_executable(Python::Interpreter IMPORTED)
foreach(target IN ITEMS Module SABIModule)
  add_library(Python::${target} INTERFACE IMPORTED)
  target_include_directories(Python::${target} INTERFACE "${Python_INCLUDE_DIRS}")
  target_link_libraries(Python::${target} INTERFACE "${WINDOWS_PYTHON}/python3.dll")
endforeach()
