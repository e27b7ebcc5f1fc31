// The C boundary: handles, exceptions as codes, and structs that can grow.
#pragma once

#include <cstring>
#include <optional>

#include "clcam.h"
#include "clcam/chain.hpp"

struct clcam_device {
  std::shared_ptr<clcam::Device> device;
};

struct clcam_buffer {
  std::variant<clcam::Frame, clcam::ExternalFrame> content;
  std::shared_ptr<const void> owner{};  ///< Keeps an external frame's descriptors or cl_mems valid.
  std::optional<clcam::MappedFrame> mapping{};
};

namespace clcam::c {

/// Records the exception being handled as this thread's last error.
clcam_status report() noexcept;

template <class Body>
clcam_status guarded(const Body& body) noexcept {
  try {
    body();
    return CLCAM_OK;
  } catch (...) {
    return report();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(Errc::invalid_argument, name, " is null");
  return *pointer;
}

inline const char* required_text(const char* written, const char* name) {
  return &required(written, name);
}

/// Returns the new handle that `make` gives, through a pointer that holds null until then.
template <class Handle, class Make>
clcam_status create(Handle** result, const Make& make) noexcept {
  return guarded([&] {
    required(result, "the place for the result") = nullptr;
    *result = make();
  });
}

/// A struct as the caller passes it. No release has had a smaller one yet, and a later release's
/// larger one is welcome while its extra members are zero.
template <class Struct>
Struct& sized(Struct* given, const char* name) {
  const std::size_t size = required(given, name).struct_size;
  constexpr std::size_t implausible = 4096;
  if (size < sizeof(Struct) || size > implausible) {
    fail(Errc::invalid_argument, name, " has a struct_size of ", size, "; start from CLCAM_INIT");
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  for (std::size_t i = sizeof(Struct); std::is_const_v<Struct> && i < size; ++i) {
    if (bytes[i] != 0) fail(Errc::unsupported, name, " uses members of a later release of clcam");
  }
  return *given;
}

template <std::size_t size>
void copy_text(char (&to)[size], const std::string& from) {  // NOLINT(modernize-avoid-c-arrays)
  to[from.copy(to, size - 1)] = '\0';
}

/// The format is null where the caller's is.
FrameInfo from_c(const clcam_frame_info* given);
void to_c(const FrameInfo& info, clcam_frame_info* result);

}  // namespace clcam::c
