// The C boundary: handles, exceptions as codes, and structs that can grow.
#pragma once

#include <cstring>
#include <optional>

#include "clcam.h"
#include "clcam/chain.hpp"

struct clcam_device {
  std::shared_ptr<clcam::Device> device;
};

struct clcam_chain {
  std::shared_ptr<clcam::Device> device;
  clcam::Chain chain;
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

/// The size that a struct had in the first release.
template <class Struct>
inline constexpr std::size_t first_size = sizeof(Struct);
template <>
inline constexpr std::size_t first_size<clcam_frame_info> = offsetof(clcam_frame_info, outer);
template <>
inline constexpr std::size_t first_size<clcam_handler_info> = offsetof(clcam_handler_info,
                                                                       fewest_inputs);
template <>
inline constexpr std::size_t first_size<clcam_parameter_info> = offsetof(clcam_parameter_info,
                                                                         is_per_input);

template <class Struct>
std::size_t checked_size(const Struct* given, const char* name) {
  const std::size_t size = required(given, name).struct_size;
  constexpr std::size_t implausible = 4096;
  if (size < first_size<Struct> || size > implausible) {
    fail(Errc::invalid_argument, name, " has a struct_size of ", size, "; start from CLCAM_INIT");
  }
  return size;
}

/// A struct that the caller passes in. What an earlier release lacked is zero, and what a later one
/// has added must be.
template <class Struct>
Struct read_struct(const Struct* given, const char* name) {
  const std::size_t size = checked_size(given, name);
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  for (std::size_t i = sizeof(Struct); i < size; ++i) {
    if (bytes[i] != 0) fail(Errc::unsupported, name, " uses members of a later release of clcam");
  }
  Struct own{};
  std::memcpy(&own, given, std::min(size, sizeof own));
  return own;
}

/// Fills in as much of the caller's struct as both sides know.
template <class Struct>
void write_struct(Struct* result, const char* name, Struct own) {
  own.struct_size = checked_size(result, name);
  std::memcpy(result, &own, std::min(own.struct_size, sizeof own));
}

template <std::size_t size>
void copy_text(char (&to)[size], const std::string& from) {  // NOLINT(modernize-avoid-c-arrays)
  to[from.copy(to, size - 1)] = '\0';
}

/// Gives the caller text that stays valid until this thread's next call of this.
void return_text(std::string value, const char** result);
void return_lines(const std::vector<std::string>& lines, const char** result);
NumberRows from_c(const double* values, std::size_t rows, std::size_t columns);

/// The format is null where the caller's is.
FrameInfo from_c(const clcam_frame_info* given);
void to_c(const FrameInfo& info, clcam_frame_info* result);

}  // namespace clcam::c
