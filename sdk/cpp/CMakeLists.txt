cmake_minimum_required(VERSION 3.21)
project(telemd_sdk LANGUAGES C CXX)

option(TELEMD_WITH_NATS "Send over NATS with nats.c; without it, a game gives its own HTTP" ON)
option(TELEMD_EXAMPLE "Build the example game" ${PROJECT_IS_TOP_LEVEL})
option(TELEMD_TESTS "Build the tests' scripts and the benchmark" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# These apply to this folder alone, not to a game that adds it.
if(MSVC)
  add_compile_options(/W4 /GR- /EHs-c-)
  add_compile_definitions(_HAS_EXCEPTIONS=0)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
endif()

find_package(Threads REQUIRED)

add_library(telemd STATIC
  src/batcher.cpp src/clock.cpp src/experiment.cpp src/frame_picker.cpp src/frame_scopes.cpp src/pipeline.cpp
  src/platform.cpp src/recorder.cpp src/run.cpp src/scope_collector.cpp src/scope_filter.cpp src/scope_ring.cpp
  src/transport.cpp src/wire.cpp)
add_library(telemd::telemd ALIAS telemd)
target_include_directories(telemd PUBLIC include)
target_compile_features(telemd PUBLIC cxx_std_17)
target_link_libraries(telemd PRIVATE Threads::Threads)
set_target_properties(telemd PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_STANDARD 17 CXX_EXTENSIONS OFF)

if(TELEMD_WITH_NATS)
  find_path(TELEMD_NATS_INCLUDE_DIR nats/nats.h)
  find_library(TELEMD_NATS_LIBRARY nats)
  if(NOT TELEMD_NATS_INCLUDE_DIR OR NOT TELEMD_NATS_LIBRARY)
    message(FATAL_ERROR "nats.c was not found. Install it (libnats-dev on Debian), add its folder to "
      "CMAKE_PREFIX_PATH, or pass -DTELEMD_WITH_NATS=OFF and send over your engine's HTTP.")
  endif()
  target_sources(telemd PRIVATE src/nats_transport.cpp)
  target_compile_definitions(telemd PRIVATE TELEMD_WITH_NATS)
  target_include_directories(telemd SYSTEM PRIVATE ${TELEMD_NATS_INCLUDE_DIR})
  target_link_libraries(telemd PRIVATE ${TELEMD_NATS_LIBRARY})
endif()

if(TELEMD_EXAMPLE AND TELEMD_WITH_NATS)
  add_executable(telemd_example example/game.cpp)
  target_link_libraries(telemd_example PRIVATE telemd)
endif()

if(TELEMD_TESTS)
  add_executable(telemd_scripts tests/scripts.cpp tests/scope_scripts.cpp tests/from_c.c)
  target_link_libraries(telemd_scripts PRIVATE telemd)
  add_executable(telemd_driver tests/driver.cpp)
  target_link_libraries(telemd_driver PRIVATE telemd)
  add_executable(telemd_benchmark tests/benchmark.cpp)
  target_link_libraries(telemd_benchmark PRIVATE telemd)
  find_package(Tracy CONFIG QUIET)
  if(Tracy_FOUND)
    target_link_libraries(telemd_benchmark PRIVATE Tracy::TracyClient)
  endif()
endif()

include(GNUInstallDirs)
install(TARGETS telemd)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
