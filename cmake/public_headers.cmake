# Run by `cmake -P`, with SOURCE and OUTPUT set. Writes the headers to install, and the linker's
# list of the symbols that the shared libraries show. docs/headers.md describes these headers.
cmake_minimum_required(VERSION 3.22)

set(public_headers
  c/barynet.h
  core/error.hpp
  core/matrix.hpp
  core/options.hpp
  core/prediction.hpp
  core/reporter.hpp
  core/threads.hpp
  io/named_options.hpp
  io/saving.hpp
  network/model.hpp
  network/operator.hpp
  network/regridder.hpp
  network/training.hpp
  parallel/communicator.hpp
  sigma_pi/learner.hpp
  sigma_pi/model.hpp
  study/suggestion.hpp
  study/tuning.hpp
  study/validation.hpp)

# Sets `text` to a header, with each internal header that it needs in place of the #include. The
# internal ones can then move or split without breaking a user's program.
function(read_whole header)
  file(READ ${SOURCE}/${header} whole)
  string(REGEX MATCHALL "#include \"barynet/[^\"]+\"" includes "${whole}")
  foreach(line ${includes})
    string(REGEX REPLACE ".*\"barynet/(.*)\"" "\\1" name ${line})
    if(NOT name IN_LIST public_headers)
      read_whole(${name})
      string(MAKE_C_IDENTIFIER BARYNET_${name} guard)
      string(TOUPPER ${guard} guard)
      string(REPLACE "#pragma once\n" "\n#ifndef ${guard}\n#define ${guard}\n" text "${text}")
      string(REPLACE ${line} "${text}#endif  // ${guard}" whole "${whole}")
    endif()
  endforeach()
  set(text "${whole}" PARENT_SCOPE)
endfunction()

# Adds to `shown` a pattern for each type and function that `text` declares. Under the project's
# format, those are the declarations that are not indented.
macro(list_symbols)
  string(REGEX REPLACE "[][;]" " " plain "${text}")
  string(REGEX MATCHALL "\n[^ \n/#}][^\n(]*\\(?|\n  nodiscard[^\n(]*\\(?" declarations "${plain}")
  foreach(line ${declarations})
    if(line MATCHES "^\nnamespace (barynet[a-z_:]*)")
      set(space ${CMAKE_MATCH_1})
    elseif(line MATCHES "^\n(class|struct) ([A-Za-z0-9_]+) .*{")
      list(APPEND shown "${space}::${CMAKE_MATCH_2}::*" "*for?${space}::${CMAKE_MATCH_2}")
    elseif(line MATCHES "([a-z0-9_]+)\\($")
      list(APPEND shown "${space}::${CMAKE_MATCH_1}[!a-z0-9_]*"
        "${space}::detail::${CMAKE_MATCH_1}[!a-z0-9_]*")
    endif()
  endforeach()
endmacro()

file(REMOVE_RECURSE ${OUTPUT})
foreach(header ${public_headers})
  read_whole(${header})
  file(WRITE ${OUTPUT}/barynet/${header} "${text}")
  if(header MATCHES "hpp$")
    list_symbols()
  endif()
endforeach()
list(REMOVE_DUPLICATES shown)
list(JOIN shown ";\n      " shown)
file(WRITE ${OUTPUT}/symbols.map
  "{\n  global:\n    barynet_*;\n    extern \"C++\" {\n      ${shown};\n    };\n  local: *;\n};\n")
