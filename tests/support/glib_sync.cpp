// Shows ThreadSanitizer the locks and reference counts of GLib and GStreamer, which are built
// without it. Otherwise it reports every hand-over between their threads.
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

/// The library's own version of the function that this stands in.
#define ORIGINAL(name) \
  static const auto original = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

/// Whoever drops the last reference has seen what the other owners did.
void let_go(void* object) {
  __tsan_release(object);
  __tsan_acquire(object);
}

}  // namespace

extern "C" {

void g_mutex_lock(GMutex* mutex) {
  ORIGINAL(g_mutex_lock);
  original(mutex);
  __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex* mutex) {
  ORIGINAL(g_mutex_unlock);
  __tsan_release(mutex);
  original(mutex);
}

void g_cond_wait(GCond* condition, GMutex* mutex) {
  ORIGINAL(g_cond_wait);
  __tsan_release(mutex);
  original(condition, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* condition, GMutex* mutex, gint64 end) {
  ORIGINAL(g_cond_wait_until);
  __tsan_release(mutex);
  const gboolean signalled = original(condition, mutex, end);
  __tsan_acquire(mutex);
  return signalled;
}

void g_object_unref(gpointer object) {
  ORIGINAL(g_object_unref);
  let_go(object);
  original(object);
}

void gst_mini_object_unref(GstMiniObject* object) {
  ORIGINAL(gst_mini_object_unref);
  let_go(object);
  original(object);
}
}
