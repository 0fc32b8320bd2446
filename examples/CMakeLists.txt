# A project of its own, which uses an installed Tilewright.
cmake_minimum_required(VERSION 3.25)
project(tilewright_examples LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(tilewright 0.1 REQUIRED)

add_executable(embed_c embed.c)
target_link_libraries(embed_c PRIVATE tilewright::tilewright)

add_executable(embed_cpp embed.cpp)
target_link_libraries(embed_cpp PRIVATE tilewright::tilewright)
