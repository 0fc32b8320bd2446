find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(file_formats REQUIRED IMPORTED_TARGET libpng libturbojpeg libzip)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tilewright_cli EXCLUDE_FROM_ALL ${sources})
set_target_properties(tilewright_cli PROPERTIES OUTPUT_NAME tilewright)
target_compile_definitions(tilewright_cli PRIVATE TILEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilewright_cli PRIVATE
  tilewright CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::file_formats)
