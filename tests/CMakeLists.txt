find_package(doctest CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(tilewright_tests ${sources})
target_include_directories(tilewright_tests PRIVATE ${PROJECT_SOURCE_DIR}/src unit)
target_compile_definitions(tilewright_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(tilewright_tests PRIVATE tilewright doctest::doctest fmt::fmt)

add_test(NAME unit COMMAND tilewright_tests)
