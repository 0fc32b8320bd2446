// The C interface.
//
// A function that can fail returns NULL, or else an error that the caller frees; it then writes no
// result. Each handle is freed once, in any order, and freeing NULL does nothing. Any thread may
// use a handle. Strings and arrays that a handle gives out last as long as it does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tilewright/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_error tw_error;
typedef struct tw_device tw_device;
typedef struct tw_model tw_model;
typedef struct tw_tensor tw_tensor;
typedef struct tw_session tw_session;

/// Such as "0.1.0".
TILEWRIGHT_API const char* tw_version(void);

typedef enum tw_error_kind {
  TW_INVALID_MODEL,  ///< The file is damaged, or breaks ONNX's rules.
  TW_INVALID_INPUT,  ///< An argument or an input tensor is not what was expected.
  TW_UNSUPPORTED,    ///< Valid, but beyond Tilewright or beyond this device.
  TW_NO_DEVICE,
  TW_OUT_OF_MEMORY,
  TW_DEVICE_LOST,
  TW_IO,
  TW_CANCELLED,
  TW_INTERNAL,  ///< A bug in Tilewright.
} tw_error_kind;

TILEWRIGHT_API tw_error_kind tw_error_get_kind(const tw_error* error);
TILEWRIGHT_API const char* tw_error_message(const tw_error* error);
TILEWRIGHT_API void tw_error_free(tw_error* error);

typedef enum tw_backend { TW_BEST_BACKEND, TW_VULKAN, TW_WEBGPU, TW_GLES } tw_backend;

/// All zeros, or NULL in its place, means the best device.
typedef struct tw_device_options {
  tw_backend backend;
  int index;             ///< Among the back end's devices, best first.
  int64_t memory_limit;  ///< The most bytes that its sessions and tensors may hold, if not 0.
} tw_device_options;

TILEWRIGHT_API tw_error* tw_device_open(const tw_device_options* options, tw_device** device);

/// As tw_device_open, but compiled shaders are kept in `cache_directory`, which is UTF-8, and not
/// in the user's cache folder. If it is empty, none are kept.
TILEWRIGHT_API tw_error* tw_device_open_with_cache(const tw_device_options* options,
                                                   const char* cache_directory, tw_device** device);
TILEWRIGHT_API const char* tw_device_name(const tw_device* device);
TILEWRIGHT_API bool tw_device_is_software(const tw_device* device);
TILEWRIGHT_API void tw_device_free(tw_device* device);

typedef enum tw_dtype {
  TW_BOOL,
  TW_I8,
  TW_U8,
  TW_I16,
  TW_U16,
  TW_I32,
  TW_U32,
  TW_I64,
  TW_U64,
  TW_F16,
  TW_BF16,
  TW_F32,
  TW_F64,
} tw_dtype;

typedef struct tw_shape {
  size_t rank;
  const int64_t* sizes;
} tw_shape;

/// A copy of `bytes` bytes of row-major elements.
TILEWRIGHT_API tw_error* tw_tensor_create(tw_dtype dtype, tw_shape shape, const void* data,
                                          size_t bytes, tw_tensor** tensor);
TILEWRIGHT_API tw_dtype tw_tensor_dtype(const tw_tensor* tensor);
TILEWRIGHT_API tw_shape tw_tensor_shape(const tw_tensor* tensor);

/// The elements, which may be changed between runs. NULL if the tensor is on a device.
TILEWRIGHT_API void* tw_tensor_data(const tw_tensor* tensor);
TILEWRIGHT_API tw_error* tw_tensor_to_host(const tw_tensor* tensor, tw_tensor** on_host);
TILEWRIGHT_API void tw_tensor_free(tw_tensor* tensor);

/// An input or output as the model declares it.
typedef struct tw_tensor_info {
  const char* name;
  bool has_dtype;  ///< If not, only a run tells it.
  tw_dtype dtype;
  bool has_shape;  ///< If not, even the rank is open.
  tw_shape shape;  ///< A size that may change between runs is -1.
} tw_tensor_info;

/// The path is UTF-8.
TILEWRIGHT_API tw_error* tw_model_load(const char* path, tw_model** model);

/// Reads a copy of the contents of an ONNX file.
TILEWRIGHT_API tw_error* tw_model_from_bytes(const void* data, size_t bytes, tw_model** model);

/// Reads them in place. They must not change until `release(context)` is called, perhaps on another
/// thread. That happens once: on failure, or when the model and its sessions have been freed.
/// `release` may be NULL.
TILEWRIGHT_API tw_error* tw_model_borrow_bytes(const void* data, size_t bytes,
                                               void (*release)(void* context), void* context,
                                               tw_model** model);

/// Maps an ONNX file that is `bytes` bytes of an open file from `offset`, or with -1 all the rest.
/// The descriptor may be closed afterwards, but the file must not change while the model is in use.
TILEWRIGHT_API tw_error* tw_model_from_descriptor(int descriptor, int64_t offset, int64_t bytes,
                                                  tw_model** model);

TILEWRIGHT_API const tw_tensor_info* tw_model_inputs(const tw_model* model, size_t* count);
TILEWRIGHT_API const tw_tensor_info* tw_model_outputs(const tw_model* model, size_t* count);
TILEWRIGHT_API void tw_model_free(tw_model* model);

/// What a model may ask of one run, as in limits.h. Each that is 0 has its default.
typedef struct tw_limits {
  int64_t trips;
  int64_t planned_trips;
  int64_t nodes;
} tw_limits;

/// All zeros, or NULL in its place, means the defaults.
typedef struct tw_session_options {
  bool f16;            ///< Store and multiply f32 weights and activations as f16.
  bool narrow_f64;     ///< Compute f64 in f32 where it cannot be exact.
  const char* tuning;  ///< The text of a file that `tilewright tune` wrote.
  tw_limits limits;
} tw_session_options;

TILEWRIGHT_API tw_error* tw_session_create(const tw_device* device, const tw_model* model,
                                           const tw_session_options* options, tw_session** session);

/// Compiles for these shapes, one for each input, so that their first run is quick.
TILEWRIGHT_API tw_error* tw_session_prepare(const tw_session* session, const tw_shape* shapes,
                                            size_t count);

/// All zeros, or NULL in its place, means the defaults.
typedef struct tw_run_options {
  /// Says of each output whether it stays on the device, to be the input of a later run.
  const bool* stay_on_device;

  /// Is asked before each submission, perhaps on another thread. If it says so, the run fails.
  bool (*cancelled)(void* context);
  void* context;
} tw_run_options;

/// Takes every input and makes every output, in the model's order.
TILEWRIGHT_API tw_error* tw_session_run(const tw_session* session, tw_tensor* const* inputs,
                                        size_t input_count, tw_tensor** outputs,
                                        size_t output_count, const tw_run_options* options);
TILEWRIGHT_API void tw_session_free(tw_session* session);

#ifdef __cplusplus
}
#endif
