/* clcam: OpenCL image handlers for camera video. The C API; docs/embedding.md shows it in use.
 *
 * Errors. A function that can fail returns a clcam_status, and clcam_last_error() names the cause.
 * A failed call changes nothing, and sets a handle that it was to return to NULL.
 *
 * Ownership. The caller releases each handle that it is given, in any order: objects keep alive
 * what they need. Releasing NULL does nothing. Strings and structs are copied. clcam duplicates the
 * file descriptors that it is given, and never closes the caller's.
 *
 * Threads. Any function may be called from any thread, except where it says otherwise. No call may
 * overlap the release of a handle that it uses.
 *
 * Structs begin with their size, so that they can grow. Start from CLCAM_INIT(type). */
#ifndef CLCAM_H
#define CLCAM_H

/* NOLINTBEGIN(modernize-*,bugprone-reserved-identifier): this is C. */
#include <stddef.h>
#include <stdint.h>

#define CLCAM_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define CLCAM_INIT(type)                  \
  ([] {                                   \
    type initial{};                       \
    initial.struct_size = sizeof initial; \
    return initial;                       \
  }())
extern "C" {
#else
#define CLCAM_INIT(type) \
  { .struct_size = sizeof(type) }
#endif

/* cl_command_queue and cl_mem, without the OpenCL headers, and Android's buffer. */
struct _cl_command_queue;
struct _cl_mem;
struct AHardwareBuffer;

typedef struct clcam_device clcam_device;
typedef struct clcam_buffer clcam_buffer;
typedef struct clcam_pool clcam_pool;
typedef struct clcam_chain clcam_chain;
typedef struct clcam_request clcam_request;

/* ---- Errors ---- */

typedef enum clcam_status {
  CLCAM_OK = 0,
  CLCAM_ERROR_INVALID_ARGUMENT = 1, /* A value is null, malformed, out of range or inconsistent. */
  CLCAM_ERROR_UNKNOWN_NAME = 2,     /* No handler, parameter or format has this name. */
  CLCAM_ERROR_UNSUPPORTED = 3,      /* Well formed, but not something clcam or the device does. */
  CLCAM_ERROR_NO_DEVICE = 4,
  CLCAM_ERROR_LIMIT = 5,     /* Past a size limit, or out of memory. */
  CLCAM_ERROR_COMPILE = 6,   /* The message holds the build log. */
  CLCAM_ERROR_DRIVER = 7,    /* An OpenCL call or a running kernel failed. */
  CLCAM_ERROR_IO = 8,        /* A file or file descriptor could not be used. */
  CLCAM_ERROR_CANCELLED = 9, /* Flushed before it started. */
  CLCAM_PENDING = 10         /* From clcam_request_wait(): not finished yet. */
} clcam_status;

/* The enumerator's name. The string is static. */
CLCAM_API const char* clcam_status_name(clcam_status status);
/* The message of this thread's last failure. It stays valid until the next one. */
CLCAM_API const char* clcam_last_error(void);
/* Such as "0.1.0". The string is static. */
CLCAM_API const char* clcam_version(void);

/* ---- The log ---- */

/* The numbers are those of GST_DEBUG. Failures are not logged: they are returned. */
typedef enum clcam_log_level {
  CLCAM_LOG_WARNING = 2, /* Something was worked around. */
  CLCAM_LOG_INFO = 4,    /* A decision: the device, a plan, a memory path, a compile. */
  CLCAM_LOG_FRAME = 6    /* What happens to each frame. */
} clcam_log_level;

/* `message` has no final line end, and is valid during the call. `file` and `line` are clcam's. */
typedef void (*clcam_log_callback)(void* user_data, clcam_log_level level, const char* message,
                                   const char* file, int line);

/* Sends the whole process's messages up to `level` to `callback`, or with NULL to nobody. It is
 * called from any thread, several at once, and must not call clcam. Once this returns, the earlier
 * callback is not running and will not be called again. */
CLCAM_API clcam_status clcam_set_log_callback(clcam_log_level level, clcam_log_callback callback,
                                              void* user_data);

/* ---- Devices ---- */

typedef enum clcam_device_kind { CLCAM_GPU, CLCAM_CPU, CLCAM_OTHER_DEVICE } clcam_device_kind;

typedef struct clcam_device_info {
  size_t struct_size;
  char name[128];
  char platform[128];
  uint64_t max_allocation; /* Bytes in one buffer. */
  clcam_device_kind kind;
  int shares_host_memory; /* If so, a pool's frames are never copied. */
  int imports_dma_buf;    /* If not, dma-bufs are mapped and copied once. */
  int compute_units;
} clcam_device_info;

/* The usable devices. The best has index 0. */
CLCAM_API int clcam_device_count(void);
CLCAM_API clcam_status clcam_device_describe(int index, clcam_device_info* info);
/* `selector` is an index or part of a name. NULL or "" means $CLCAM_DEVICE, or else the best. */
CLCAM_API clcam_status clcam_device_open(const char* selector, clcam_device** device);
/* Works in the context of the caller's in-order queue, which it retains, and runs kernels on it. */
CLCAM_API clcam_status clcam_device_adopt(struct _cl_command_queue* queue, clcam_device** device);
CLCAM_API clcam_status clcam_device_get_info(const clcam_device* device, clcam_device_info* info);
/* The adopted queue, or else one in the device's context for the caller's own use. Not retained. */
CLCAM_API struct _cl_command_queue* clcam_device_get_queue(const clcam_device* device);
/* A second handle for the same device. */
CLCAM_API clcam_status clcam_device_share(const clcam_device* device, clcam_device** other);
CLCAM_API void clcam_device_release(clcam_device* device);

/* ---- Handlers and their parameters. The strings here are static. ---- */

typedef struct clcam_handler_info {
  size_t struct_size;
  const char* name;
  const char* description;
  size_t parameter_count;
  int fewest_inputs, most_inputs;
  int makes_data; /* If so, its output is an array of numbers and no picture. */
} clcam_handler_info;

typedef enum clcam_parameter_kind {
  CLCAM_FLAG,
  CLCAM_INTEGER,
  CLCAM_REAL,
  CLCAM_COLOR,
  CLCAM_CHOICE,
  CLCAM_TEXT
} clcam_parameter_kind;

typedef struct clcam_parameter_info {
  size_t struct_size;
  const char* name;
  const char* description;
  clcam_parameter_kind kind;
  int read_only;
  double minimum, maximum, initial; /* A choice counts from 0. Text is empty at first. */
  int is_per_input;                 /* Each input has a value of its own, named like "weight[2]". */
  int takes_numbers;                /* It is text that may also be given as an array. */
  int is_list;                      /* It is a result for clcam_request_get_numbers(). */
} clcam_parameter_info;

CLCAM_API int clcam_handler_count(void);
CLCAM_API clcam_status clcam_handler_describe(int index, clcam_handler_info* info);
CLCAM_API clcam_status clcam_parameter_describe(const char* handler, int index,
                                                clcam_parameter_info* info);
/* The name of one of a parameter's choices, or NULL if there is no such choice. */
CLCAM_API const char* clcam_parameter_choice(const char* handler, const char* parameter, int index);

/* ---- Buffers ---- */

typedef enum clcam_chroma_site {
  CLCAM_SITE_UNKNOWN,
  CLCAM_SITE_CENTER,
  CLCAM_SITE_LEFT,
  CLCAM_SITE_TOP_LEFT,
  CLCAM_SITE_TOP
} clcam_chroma_site;

/* Zero in any member but the first three means unknown or the default. Data has a format such as
 * "float32", and is an array of width by height by outer[0] by outer[1], the first fastest. */
typedef struct clcam_frame_info {
  size_t struct_size;
  const char* format; /* Such as "NV12", from docs/formats.md. */
  int width, height;
  char colorimetry[16]; /* As in GStreamer's caps: "bt709", "bt2100-pq", "1:4:0:0". */
  clcam_chroma_site chroma_site;
  int interlaced;
  double pixel_aspect;
  double peak_nits;
  int outer[2];
} clcam_frame_info;

/* One of `data`, `fd` and `mem` counts, as the function that takes it says. */
typedef struct clcam_plane {
  void* data;
  size_t size; /* The bytes at `data`. */
  int fd;
  struct _cl_mem* mem;
  size_t offset; /* From the start of the memory to the first row. */
  size_t stride;
} clcam_plane;

typedef struct clcam_planes {
  size_t struct_size;
  uint64_t modifier; /* Of a dma-buf. Only 0, the linear layout, is accepted. */
  uint32_t fourcc;   /* Of a dma-buf: its DRM code, or 0 to go by the format's name. */
  int count;
  clcam_plane plane[4];
} clcam_planes;

/* These wrap the caller's memory without copying it, and refuse planes that do not fit. Wrap each
 * buffer once and use it in many requests. The memory must stay valid while a request uses it. */
CLCAM_API clcam_status clcam_buffer_wrap_host(const clcam_frame_info* info,
                                              const clcam_planes* planes, clcam_buffer** buffer);
/* With a `fourcc`, the info's format may be NULL. */
CLCAM_API clcam_status clcam_buffer_wrap_dma_buf(const clcam_frame_info* info,
                                                 const clcam_planes* planes, clcam_buffer** buffer);
/* Buffers of an adopted context, which are retained. Work on the adopted queue that is enqueued
 * before the submit comes before clcam's; work enqueued after the request has finished, after it.
 */
CLCAM_API clcam_status clcam_buffer_wrap_cl_mem(const clcam_frame_info* info,
                                                const clcam_planes* planes, clcam_buffer** buffer);
/* The same for planes that follow each other in one piece of memory, as V4L2 lays them out.
 * `stride` is that of the first plane, and the others are in proportion. 0 means that rows have no
 * padding. */
CLCAM_API clcam_status clcam_buffer_wrap_contiguous(const clcam_frame_info* info, void* data,
                                                    size_t size, size_t stride,
                                                    clcam_buffer** buffer);
CLCAM_API clcam_status clcam_buffer_wrap_contiguous_dma_buf(const clcam_frame_info* info, int fd,
                                                            size_t stride, clcam_buffer** buffer);
/* It acquires a reference, and finds the format and the planes by itself. The buffer's usage must
 * allow the CPU to read or write it, which also makes its layout linear. */
CLCAM_API clcam_status clcam_buffer_wrap_hardware_buffer(struct AHardwareBuffer* hardware,
                                                         clcam_buffer** buffer);
/* The format's name is static. */
CLCAM_API clcam_status clcam_buffer_get_frame_info(const clcam_buffer* buffer,
                                                   clcam_frame_info* info);

/* Frames in the device's memory, which are the fastest to use. */
CLCAM_API clcam_status clcam_pool_create(clcam_device* device, const clcam_frame_info* info,
                                         clcam_pool** pool);
/* DRM dumb buffers, for a display or an encoder. `path` is such as "/dev/dri/card0", or NULL. */
CLCAM_API clcam_status clcam_pool_create_drm(const char* path, const clcam_frame_info* info,
                                             clcam_pool** pool);
/* The buffer returns to the pool once it is released and no request uses it. */
CLCAM_API clcam_status clcam_pool_acquire(clcam_pool* pool, clcam_buffer** buffer);
CLCAM_API void clcam_pool_release(clcam_pool* pool);

/* Gives `data` and `stride` of a buffer from clcam_pool_create(), until it is unmapped or released.
 * One thread at a time for each buffer, and not while it is the output of an unfinished request. */
CLCAM_API clcam_status clcam_buffer_map(clcam_buffer* buffer, int writable, clcam_planes* planes);
CLCAM_API void clcam_buffer_unmap(clcam_buffer* buffer);
/* Gives the `fourcc` and the planes of a dma-buf. The descriptors stay the buffer's. */
CLCAM_API clcam_status clcam_buffer_get_dma_buf(const clcam_buffer* buffer, clcam_planes* planes);
CLCAM_API void clcam_buffer_release(clcam_buffer* buffer);

/* ---- Chains: handlers that read inputs and each other ---- */

/* The step number of the first input. Other steps count from 1. */
#define CLCAM_INPUT 0

CLCAM_API clcam_status clcam_chain_create(clcam_device* device, const clcam_frame_info* input,
                                          clcam_chain** chain);
typedef enum clcam_priority {
  CLCAM_PRIORITY_LOW,
  CLCAM_PRIORITY_NORMAL,
  CLCAM_PRIORITY_HIGH
} clcam_priority;
/* While the device has a chain of higher priority, this one gives way to it between kernels. */
CLCAM_API clcam_status clcam_chain_create_with_priority(clcam_device* device,
                                                        const clcam_frame_info* input,
                                                        clcam_priority priority,
                                                        clcam_chain** chain);
/* Adds a handler that reads the step `parent`. Whatever `output` leaves at zero, or all of it if it
 * is NULL, is as the handler proposes. Only before the chain is prepared or has had a request. */
CLCAM_API clcam_status clcam_chain_add(clcam_chain* chain, int parent, const char* handler,
                                       const clcam_frame_info* output, int* step);
/* The same for a handler with several inputs, and for a further input of the chain. */
CLCAM_API clcam_status clcam_chain_add_joining(clcam_chain* chain, const int* parents, size_t count,
                                               const char* handler, const clcam_frame_info* output,
                                               int* step);
CLCAM_API clcam_status clcam_chain_add_input(clcam_chain* chain, const clcam_frame_info* input,
                                             int* step);

/* These apply from the next request submitted. Any parameter can be set from text. */
CLCAM_API clcam_status clcam_chain_set_number(clcam_chain* chain, int step, const char* name,
                                              double value);
CLCAM_API clcam_status clcam_chain_set_text(clcam_chain* chain, int step, const char* name,
                                            const char* value);
/* For a list, which has one row, or a matrix, row by row. With no numbers it is as "". */
CLCAM_API clcam_status clcam_chain_set_numbers(clcam_chain* chain, int step, const char* name,
                                               const double* values, size_t rows, size_t columns);
/* The value as last set. A read-only result is that of the latest request to start, and may wait
 * for it: clcam_request_get_number() gives a request's own. */
CLCAM_API clcam_status clcam_chain_get_number(const clcam_chain* chain, int step, const char* name,
                                              double* value);
/* The text stays valid until this thread's next call of this function or the next one. */
CLCAM_API clcam_status clcam_chain_get_text(const clcam_chain* chain, int step, const char* name,
                                            const char** value);
/* What a step has worked around since the last call, a line each, or "". */
CLCAM_API clcam_status clcam_chain_take_warnings(clcam_chain* chain, int step, const char** lines);
/* What a step's buffers must be. The format's name is static. */
CLCAM_API clcam_status clcam_chain_get_frame_info(const clcam_chain* chain, int step,
                                                  clcam_frame_info* info);

/* Checks the steps, compiles and allocates, so that the first request need not. */
CLCAM_API clcam_status clcam_chain_prepare(clcam_chain* chain);
/* The same for a request's parameters, outputs and crops, so that one like it compiles and
 * allocates nothing. It is not submitted. Other threads' requests go on meanwhile. */
CLCAM_API clcam_status clcam_chain_prepare_request(clcam_chain* chain,
                                                   const clcam_request* request);
/* Cancels the outputs that have not started, waits for the others, and lets go of dma-bufs. It
 * fails in one of the chain's callbacks. */
CLCAM_API clcam_status clcam_chain_flush(clcam_chain* chain);
/* From the next request on, earlier frames are forgotten. */
CLCAM_API clcam_status clcam_chain_reset(clcam_chain* chain);
/* Flushes first. In one of the chain's callbacks it cannot wait, and the others come later. */
CLCAM_API void clcam_chain_release(clcam_chain* chain);

typedef struct clcam_statistics {
  size_t struct_size;
  uint64_t frames;
  uint64_t uploads, downloads;    /* Frames copied to and from the device. */
  uint64_t imports;               /* dma-buf frames used in place. */
  uint64_t mappings;              /* dma-buf frames mapped and copied. */
  uint64_t kernel_ns;             /* While profiling. */
  uint64_t allocations, compiles; /* Of the whole device. */
} clcam_statistics;

/* Of one step, or with CLCAM_INPUT of the whole chain. */
CLCAM_API clcam_status clcam_chain_get_statistics(const clcam_chain* chain, int step,
                                                  clcam_statistics* statistics);
CLCAM_API clcam_status clcam_chain_set_profiling(clcam_chain* chain, int enabled);

/* ---- Requests: a frame for the inputs, and any of the chain's outputs ---- */

typedef struct clcam_rect {
  int x, y, width, height;
} clcam_rect;

typedef struct clcam_area {
  double x, y, width, height;
} clcam_area;

/* A fence is a descriptor that polls readable once the buffer may be touched, or -1. If an input's
 * fence says that its work failed, so do the outputs. Until it is submitted, a request belongs to
 * one thread. */
CLCAM_API clcam_status clcam_request_create(const clcam_buffer* input, int acquire_fence,
                                            clcam_request** request);
/* A request with no input, whose outputs may be NULL. It is only for clcam_chain_prepare_request().
 */
CLCAM_API clcam_status clcam_request_create_template(clcam_request** request);
/* For a step from clcam_chain_add_input(). */
CLCAM_API clcam_status clcam_request_add_input(clcam_request* request, int step,
                                               const clcam_buffer* input, int acquire_fence);
/* One output for each step at most. `crop`, unless NULL, is the part to deliver: of the
 * step's input if it is convertscale, and otherwise of its result. */
CLCAM_API clcam_status clcam_request_add_output(clcam_request* request, int step,
                                                const clcam_buffer* output, int acquire_fence,
                                                const clcam_rect* crop);
/* Runs a step that only measures, such as statistics, with no buffer to copy the frame to. It
 * counts as an output in all else. A step that an output is made from runs without this. */
CLCAM_API clcam_status clcam_request_add_measurement(clcam_request* request, int step);
/* Gives an output a crop in fractions of a pixel, as a smooth zoom needs. */
CLCAM_API clcam_status clcam_request_set_crop(clcam_request* request, int step,
                                              const clcam_area* crop);

/* Parameters for this request alone. They are checked when it is submitted. */
CLCAM_API clcam_status clcam_request_set_number(clcam_request* request, int step, const char* name,
                                                double value);
CLCAM_API clcam_status clcam_request_set_text(clcam_request* request, int step, const char* name,
                                              const char* value);
CLCAM_API clcam_status clcam_request_set_numbers(clcam_request* request, int step, const char* name,
                                                 const double* values, size_t rows, size_t columns);

/* clcam only carries these two. The getters give 0 and NULL for a null request. */
CLCAM_API clcam_status clcam_request_set_timestamp(clcam_request* request, int64_t nanoseconds);
CLCAM_API int64_t clcam_request_get_timestamp(const clcam_request* request);
CLCAM_API clcam_status clcam_request_set_user_data(clcam_request* request, void* user_data);
CLCAM_API void* clcam_request_get_user_data(const clcam_request* request);

/* Is called once for each buffer of a submitted request, when the chain has done with it, on a
 * thread of the chain's. That is before a wait for the buffer ends.
 * clcam_last_error() names a failure. `request` is valid during the call,
 * even if you have released it. A callback may submit, read results and release anything, but must
 * not wait. */
typedef void (*clcam_request_callback)(const clcam_request* request, int step, clcam_status status);
CLCAM_API clcam_status clcam_request_set_callback(clcam_request* request,
                                                  clcam_request_callback callback);
/* Makes clcam_request_take_release_fence() possible for the step's buffer. */
CLCAM_API clcam_status clcam_request_want_release_fence(clcam_request* request, int step);

/* Returns without waiting. Requests run in order, and up to 64 may be waiting to start. */
CLCAM_API clcam_status clcam_chain_submit(clcam_chain* chain, clcam_request* request);
/* A descriptor that polls readable once the step's buffer is finished with, well or badly, or -1 if
 * the request has no such buffer. It stays the request's: do not read or close it. With CLCAM_INPUT
 * it is the input's, which signals no later than the last output. */
CLCAM_API int clcam_request_get_fd(const clcam_request* request, int step);
/* The status of the step's buffer, or CLCAM_PENDING after `timeout_ms`. -1 waits without limit. */
CLCAM_API clcam_status clcam_request_wait(const clcam_request* request, int step, int timeout_ms);
/* Waits until the work on the step's buffer is enqueued, and gives a sync_file, for the caller to
 * close, that signals when the device has done with it. Where there can be none, it waits for that
 * instead, gives -1 and returns the buffer's status. Once for each buffer. */
CLCAM_API clcam_status clcam_request_take_release_fence(const clcam_request* request, int step,
                                                        int* fence);

/* A read-only parameter as this request found it, at any step that it ran. These wait for this
 * request, and for no later one. */
CLCAM_API clcam_status clcam_request_get_number(const clcam_request* request, int step,
                                                const char* name, double* value);
/* Writes up to `room` numbers, and gives the count of all. */
CLCAM_API clcam_status clcam_request_get_numbers(const clcam_request* request, int step,
                                                 const char* name, double* values, size_t room,
                                                 size_t* count);
/* What the step worked around for this request, a line each, or "". The text stays valid like that
 * of clcam_chain_get_text(). */
CLCAM_API clcam_status clcam_request_get_warnings(const clcam_request* request, int step,
                                                  const char** lines);
/* Neither waits nor cancels. */
CLCAM_API void clcam_request_release(clcam_request* request);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,bugprone-reserved-identifier) */
#endif
