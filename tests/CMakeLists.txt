find_package(doctest CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(VulkanHeaders CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(tilewright_tests ${sources})
target_include_directories(tilewright_tests PRIVATE ${PROJECT_SOURCE_DIR}/src unit)
target_compile_definitions(tilewright_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(tilewright_tests PRIVATE tilewright doctest::doctest fmt::fmt Vulkan::Headers)

# The fuzzer is always compiled, and is linked by the preset that has the sanitizers.
add_library(tilewright_fuzz_target OBJECT fuzz/model_fuzzer.cpp)
target_include_directories(tilewright_fuzz_target PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilewright_fuzz_target PUBLIC tilewright fmt::fmt)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(tilewright_fuzzer)
  target_link_libraries(tilewright_fuzzer PRIVATE tilewright_fuzz_target -fsanitize=fuzzer)
endif()

# One test a file, so that they run side by side. Any message from Vulkan's validation layer fails.
set(validation
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  # wgpu-native 27 gives workgroup arrays a stride, in the SPIR-V that it makes of valid WGSL.
  VK_LAYER_MESSAGE_ID_FILTER=VUID-StandaloneSpirv-None-10684
  VK_LAYER_VALIDATE_SYNC=1
  VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC=1)
foreach(source ${sources})
  file(STRINGS ${source} cases REGEX "^TEST_CASE")
  if(cases)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    add_test(NAME ${name} COMMAND tilewright_tests --source-file=*/${name})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT "${validation}"
      FAIL_REGULAR_EXPRESSION "Validation (Error|Warning|Performance);test cases: +0 ")
  endif()
endforeach()
