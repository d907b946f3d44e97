add_compile_options(-Wall -Wextra -Wno-psabi -fno-math-errno)
# The shared libraries bind their own functions anyway, so these may be inlined.
add_compile_options(-fno-semantic-interposition)
if(BARYNET_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()
if(BARYNET_SANITIZE STREQUAL thread)
  # Such a build runs where it is made, so it needs the SIMD kernels of this processor alone.
  add_compile_options(-fsanitize=thread -g1 -march=native -DHWY_COMPILE_ONLY_STATIC)
  add_link_options(-fsanitize=thread)
elseif(BARYNET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
# From version 11, fmt declares fmt::join in a header of its own.
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_options(fmt::fmt INTERFACE "SHELL:-include fmt/ranges.h")
endif()

# barynet_unite(TARGET) compiles each of its folders as one unit, since most of a file's time goes on
# headers. So the files of a folder cannot share a file-local name.
function(barynet_unite target)
  if(NOT BARYNET_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_filename_component(source ${source} ABSOLUTE)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(REGEX MATCH "^[a-z0-9_]+/" folder ${path})
    string(MAKE_C_IDENTIFIER "${folder}files" group)
    # Highway's kernels include themselves, once for each instruction set.
    file(STRINGS ${source} includes_itself REGEX "foreach_target\\.h")
    if(NOT includes_itself)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# barynet_layer(NAME [PUBLIC libraries...] [PRIVATE libraries...] [SOURCES files...]) builds those
# files, or else the whole folder src/NAME.
# Each layer sees the public headers through a folder that holds only its own, so including a
# layer that it does not link fails to compile.
function(barynet_layer name)
  cmake_parse_arguments(LAYER "" "" "PUBLIC;PRIVATE;SOURCES" ${ARGN})
  if(NOT LAYER_SOURCES)
    file(GLOB_RECURSE LAYER_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers}/barynet)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/barynet/${name} ${headers}/barynet/${name} SYMBOLIC)

  add_library(barynet_${name} STATIC ${LAYER_SOURCES})
  add_library(barynet::${name} ALIAS barynet_${name})
  target_compile_features(barynet_${name} PUBLIC cxx_std_20)
  target_include_directories(barynet_${name}
    PUBLIC ${headers} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(barynet_${name} PUBLIC ${LAYER_PUBLIC} PRIVATE ${LAYER_PRIVATE})
  # A numerical layer's speed was tuned file by file, and one unit would inline differently.
  if(BARYNET_UNITY STREQUAL all OR name MATCHES "^(io|study)$")
    barynet_unite(barynet_${name})
  endif()
endfunction()

# barynet_use_simd(NAME) lets a layer write Highway kernels. Each is built for AVX-512, AVX2
# and the baseline, and the processor picks one at run time.
function(barynet_use_simd name)
  target_link_libraries(barynet_${name} PRIVATE PkgConfig::Highway)
  target_compile_options(barynet_${name} PRIVATE -fopenmp-simd)
  target_compile_definitions(barynet_${name} PRIVATE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
endfunction()
