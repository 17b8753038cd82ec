# SPDX-License-Identifier: MIT
# profk::profk       the library and its header
# profk::instrument  the same, and the target's C and C++ code calls the hooks

if(TARGET profk::profk)
  return()
endif()

get_filename_component(_profk_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_profk_prefix "${_profk_prefix}/../../.." ABSOLUTE)

add_library(profk::profk SHARED IMPORTED)
set_target_properties(profk::profk PROPERTIES
  IMPORTED_LOCATION "${_profk_prefix}/lib/libprofk.so.1"
  IMPORTED_SONAME libprofk.so.1
  INTERFACE_INCLUDE_DIRECTORIES "${_profk_prefix}/include")

add_library(profk::instrument INTERFACE IMPORTED)
set_property(TARGET profk::instrument PROPERTY INTERFACE_LINK_LIBRARIES profk::profk)
foreach(_profk_language C CXX)
  set_property(TARGET profk::instrument APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANG_AND_ID:${_profk_language},GNU>:-finstrument-functions>"
    "$<$<COMPILE_LANG_AND_ID:${_profk_language},Clang>:-finstrument-functions-after-inlining>")
endforeach()

unset(_profk_language)
unset(_profk_prefix)
