#include "clcam/importer.hpp"

#include <algorithm>

#include "clcam/pool.hpp"
#include "device/process.hpp"
#include "frames/device_storage.hpp"
#include "frames/dma_buf.hpp"
#include "frames/hardware_buffer.hpp"
#include "frames/host_memory.hpp"
#include "frames/loans.hpp"
#include "frames/overlap.hpp"
#include "frames/planes.hpp"
#include "logging.hpp"

namespace clcam {
namespace {

std::size_t size_of(const HostMemory& memory) {
  if (memory.data == nullptr) fail(Errc::invalid_argument, "a plane's pointer is null");
  return memory.size;
}

std::size_t size_of(const DmaBuf& memory) {
  if (memory.modifier != 0) {
    fail(Errc::unsupported, "the dma-buf has the modifier 0x", std::hex, memory.modifier,
         "; only the linear layout is supported, not tiled or compressed ones");
  }
  return dma_buf_size(memory.fd);
}

std::size_t size_of(const HardwareBuffer& memory) {
  if (!memory.buffer) fail(Errc::invalid_argument, "a plane's hardware buffer is null");
  return memory.size;
}

/// Whether there is an import, and it reaches to the end of the plane.
bool holds_plane(const cl::Buffer& import, const ExternalFrame& frame, int p) {
  const ExternalPlane& plane = frame.planes.at(p);
  return import() != nullptr &&
         plane.offset + frame.info.plane_bytes(p, plane.stride) <= import.getInfo<CL_MEM_SIZE>();
}

std::size_t size_of(cl_mem memory) {
  if (memory == nullptr) fail(Errc::invalid_argument, "a plane's cl_mem is null");
  const cl::Buffer buffer(memory, true);
  if (buffer.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER) {
    fail(Errc::unsupported, "a plane's cl_mem is an image; only buffers are supported");
  }
  return buffer.getInfo<CL_MEM_SIZE>();
}

std::span<ExternalPlane> planes_of(ExternalFrame& external) {
  return std::span(external.planes).first(external.info.format->planes());
}

std::unique_ptr<Loan> lend_cl_mem(LoanTerms terms) {
  std::vector<cl::Buffer> buffers;
  for (const ExternalPlane& plane : planes_of(terms.external)) {
    const cl::Buffer& buffer = buffers.emplace_back(std::get<cl_mem>(plane.memory), true);
    if (buffer.getInfo<CL_MEM_CONTEXT>()() != terms.queue->runtime.context()) {
      fail(Errc::invalid_argument, "the cl_mem belongs to another OpenCL context");
    }
    const bool input = terms.access == Access::read;
    if ((buffer.getInfo<CL_MEM_FLAGS>() & (input ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) != 0) {
      fail(Errc::invalid_argument,
           input ? "the input cl_mem is write-only" : "the output cl_mem is read-only");
    }
  }
  return lend_buffers(std::move(terms), buffers, Upkeep::none);
}

}  // namespace

ExternalFrame contiguous_frame(const FrameInfo& info, const decltype(ExternalPlane::memory)& memory,
                               std::size_t stride) {
  info.validate();
  ExternalFrame frame{info};
  std::size_t offset = 0;
  for (int p = 0; p < info.format->planes(); ++p) {
    const std::size_t own = stride == 0 ? info.row_bytes(p) : in_proportion(info, p, stride);
    frame.planes.at(p) = {memory, offset, own};
    offset += own * info.rows(p);
  }
  return frame;
}

void validate(const ExternalFrame& external) try {
  external.info.validate();
  for (int p = 0; p < external.info.format->planes(); ++p) {
    const ExternalPlane& plane = external.planes.at(p);
    if (plane.memory.index() != external.planes[0].memory.index()) {
      fail(Errc::invalid_argument, "the planes are in different kinds of memory");
    }
    const auto size = std::visit([](const auto& memory) { return size_of(memory); }, plane.memory);
    external.info.validate_plane(p, plane.offset, plane.stride, size);
  }
  if (external.info.format->planes() > 1) Footprint(external).refuse_overlapping_planes();
} catch (const cl::Error& error) {
  throw to_error(error);
}

std::shared_ptr<const void> retain(ExternalFrame& external) try {
  validate(external);
  const auto held = std::make_shared<std::vector<std::variant<UniqueFd, cl::Buffer>>>();
  for (ExternalPlane& plane : planes_of(external)) {
    if (auto* dma_buf = std::get_if<DmaBuf>(&plane.memory)) {
      dma_buf->original_fd = dma_buf->fd;
      dma_buf->fd = std::get<UniqueFd>(held->emplace_back(UniqueFd::duplicate(dma_buf->fd))).get();
    } else if (auto* buffer = std::get_if<cl_mem>(&plane.memory)) {
      held->emplace_back(cl::Buffer(*buffer, true));
    }
  }
  return held;
} catch (const cl::Error& error) {
  throw to_error(error);
}

struct Importer::State {
  std::shared_ptr<Queue> queue;
  std::shared_ptr<Statistics> statistics;
  Pool staging_pool;
  DmaBufCache dma_bufs{};
  HardwareBufferCache hardware_buffers{};
  /// Kept until the next loan, so that its upload goes to another frame and overlaps the kernels.
  Frame last_staging{};

  std::pair<std::string_view, std::string_view> last_path{};

  /// Logs how a frame travels: as news where that changes, and otherwise for each frame.
  void log_path(Access access, std::string_view how, std::string_view why = {}) {
    const bool is_news = std::exchange(last_path, {how, why}) != std::pair(how, why);
    Log{is_news ? LogLevel::info : LogLevel::frame}(access == Access::read ? "input " : "output ",
                                                    how, why.empty() ? "" : ", since ", why);
  }

  std::unique_ptr<Loan> lend_host_memory(LoanTerms terms) {
    const WrappedPlanes wrapped = wrap_host_memory(queue->runtime, terms.external, terms.access);
    if (wrapped.refusal != nullptr) {
      log_path(terms.access, "in ordinary memory is copied", wrapped.refusal);
      return copy(std::move(terms));
    }
    log_path(terms.access, "in ordinary memory is used in place");
    for (std::size_t p = 0; p < wrapped.offsets.size(); ++p)
      terms.external.planes.at(p).offset = wrapped.offsets[p];
    const bool is_import = queue->info.host_memory == HostMemoryPath::arm_import_memory;
    return lend_buffers(std::move(terms), wrapped.buffers,
                        is_import ? Upkeep::none : Upkeep::write_back);
  }

  std::unique_ptr<Loan> copy(LoanTerms terms) {
    last_staging = staging_pool.acquire(terms.external.info);
    return lend_by_copy(std::move(terms), last_staging);
  }

  std::unique_ptr<Loan> lend_dma_buf(LoanTerms terms) {
    std::vector<std::shared_ptr<KnownDmaBuf>> known;
    std::vector<cl::Buffer> imports;
    for (const ExternalPlane& plane : planes_of(terms.external)) {
      known.push_back(dma_bufs.find(queue->runtime, std::get<DmaBuf>(plane.memory)));
      known.back()->await(terms.access);
      const cl::Buffer& import = known.back()->imported();
      if (holds_plane(import, terms.external, static_cast<int>(known.size()) - 1))
        imports.push_back(import);
    }
    if (imports.size() == known.size()) {
      ++statistics->imports;
      terms.held.assign(known.begin(), known.end());
      log_path(terms.access, "in a dma-buf is imported");
      const bool is_khr = queue->info.dma_buf == DmaBufPath::khr_external_memory;
      return lend_buffers(std::move(terms), imports, is_khr ? Upkeep::hand_over : Upkeep::none);
    }
    log_path(terms.access, "in a dma-buf is mapped and copied",
             queue->info.dma_buf == DmaBufPath::map_and_copy
                 ? "the driver cannot import dma-bufs, or CLCAM_IMPORT is 0"
                 : "the driver refused to import it");
    // Even where memory is shared this copies: a dma-buf may be uncached, and then anything but
    // one pass in order is very slow.
    for (std::size_t p = 0; p < known.size(); ++p) {
      if (p == 0 || known[p] != known[p - 1]) {
        terms.held.push_back(KnownDmaBuf::access(known[p], terms.access));
      }
      terms.external.planes.at(p).memory = HostMemory{terms.held.back().get(), known[p]->size()};
    }
    ++statistics->mappings;
    return copy(std::move(terms));
  }

  std::unique_ptr<Loan> lend_hardware_buffer(LoanTerms terms) {
    const auto memory = std::get<HardwareBuffer>(terms.external.planes[0].memory);
    const auto import = hardware_buffers.find(queue->runtime, memory);
    if (import->buffer() != nullptr && import->buffer.getInfo<CL_MEM_SIZE>() >= memory.size) {
      ++statistics->imports;
      terms.held.push_back(import);
      log_path(terms.access, "in a hardware buffer is imported");
      const std::vector buffers(terms.external.info.format->planes(), import->buffer);
      return lend_buffers(std::move(terms), buffers, Upkeep::none);
    }
    log_path(terms.access, "in a hardware buffer is locked and copied",
             "the driver does not import it");
    const auto& bytes = terms.held.emplace_back(lock(memory, terms.access));
    for (ExternalPlane& plane : planes_of(terms.external))
      plane.memory = HostMemory{bytes.get(), memory.size};
    ++statistics->mappings;
    return copy(std::move(terms));
  }

  std::unique_ptr<Loan> lend(LoanTerms terms) {
    const auto& memory = terms.external.planes[0].memory;
    if (std::holds_alternative<DmaBuf>(memory)) return lend_dma_buf(std::move(terms));
    if (std::holds_alternative<HardwareBuffer>(memory))
      return lend_hardware_buffer(std::move(terms));
    if (std::holds_alternative<HostMemory>(memory)) return lend_host_memory(std::move(terms));
    log_path(terms.access, "in a cl_mem is used in place");
    return lend_cl_mem(std::move(terms));
  }
};

Importer::Importer(const std::shared_ptr<Device>& device, std::shared_ptr<Statistics> statistics)
    : state_(new State{{}, std::move(statistics), Pool(device)}) {
  state_->queue = {device, &device->runtime().common};
}

Importer::Importer(std::shared_ptr<Queue> queue, std::shared_ptr<Statistics> statistics)
    : Importer(queue->device(), std::move(statistics)) {
  state_->queue = std::move(queue);
}

Importer::Importer(Importer&& other) noexcept = default;
Importer::~Importer() = default;

std::unique_ptr<Loan> Importer::borrow(const ExternalFrame& external, Access access,
                                       Completion done) try {
  refuse_forked_child();
  validate(external);
  LoanTerms terms{.queue = state_->queue,
                  .statistics = state_->statistics,
                  .external = external,
                  .access = access,
                  .done = std::move(done)};
  auto loan = state_->lend(std::move(terms));
  const auto& storage = loan->frame().planes[0].storage;
  if (storage != state_->last_staging.planes[0].storage)
    DeviceStorage::of(*storage).origin = Footprint(external);
  return loan;
} catch (const cl::Error& error) {
  throw to_error(error);
}

void Importer::forget() {
  state_->dma_bufs.clear();
  state_->hardware_buffers.clear();
}

}  // namespace clcam
