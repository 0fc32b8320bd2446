find_package(fmt CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilewright STATIC ${sources})
add_library(tilewright::tilewright ALIAS tilewright)
target_include_directories(tilewright PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(tilewright PRIVATE fmt::fmt Threads::Threads)
