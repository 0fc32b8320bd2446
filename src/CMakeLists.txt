file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources api/c_api.cpp) # Only the shared library has it.
list(REMOVE_ITEM sources api/vulkan_interop.cpp)
list(FILTER sources EXCLUDE REGEX "^device/.*/") # Each folder there is a back end.
add_library(tilewright STATIC ${sources})
set_target_properties(tilewright PROPERTIES OUTPUT_NAME tilewright_static)
target_include_directories(tilewright PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(tilewright PRIVATE fmt::fmt libraries::xxhash Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(tilewright PUBLIC $<$<PLATFORM_ID:Windows>:TILEWRIGHT_BUILDING>)

# These run seldom, or spend their time in the expressions of core/.
set(cold_folders frontend/builder frontend/onnx/lower frontend/onnx/operators graph/ops self_check
  target tuner kernels/fourier kernels/fragment kernels/recurrence kernels/scan kernels/segments
  kernels/sort kernels/suppression)
list(TRANSFORM cold_folders APPEND /*.cpp)
file(GLOB_RECURSE cold ${cold_folders} shader/passes/play_*.cpp)
optimise_for_size(${cold})

# Runs and the conversion of weights spend their time in these, so they stay fast in a small build.
file(GLOB hot core/*.cpp runtime/*.cpp)
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:MinSizeRel>:-O2>)

# add_backend(NAME LIBRARY...) makes the target tilewright_NAME from the folder device/NAME, and puts
# it in the library. A back end needs only the headers of its GPU interface, whose library it opens
# at run time.
function(add_backend name)
  file(GLOB sources CONFIGURE_DEPENDS device/${name}/*.cpp)
  add_library(tilewright_${name} OBJECT ${sources})
  target_include_directories(tilewright_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include .)
  target_compile_definitions(tilewright_${name} PRIVATE $<$<PLATFORM_ID:Windows>:TILEWRIGHT_BUILDING>)
  target_link_libraries(tilewright_${name} PRIVATE fmt::fmt Threads::Threads ${ARGN})
  target_link_libraries(tilewright PRIVATE tilewright_${name})
  string(TOUPPER TILEWRIGHT_${name} option)
  set_property(SOURCE device/drivers.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${option})
endfunction()

if(TILEWRIGHT_VULKAN)
  add_backend(vulkan
    glslang::glslang glslang::glslang-default-resource-limits libraries::vma libraries::vulkan)
  target_sources(tilewright_vulkan PRIVATE api/vulkan_interop.cpp)
endif()

if(TILEWRIGHT_WEBGPU)
  add_backend(webgpu libraries::webgpu libraries::wgpu)
endif()

if(TILEWRIGHT_GLES)
  add_backend(gles libraries::gles)
endif()
