#include "clcam/importer.hpp"

#include <algorithm>

#include "clcam/pool.hpp"
#include "frames/dma_buf.hpp"
#include "frames/loans.hpp"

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

/// A GPU's driver may work on a copy of host memory, and write all of it back. Between padded rows
/// that would undo what others have written there, such as the next tile of a mosaic.
bool can_lend_in_place(const DeviceInfo& device, const LoanTerms& terms) {
  if (!device.shares_host_memory) return false;
  if (terms.access == Access::read || device.kind == DeviceKind::cpu) return true;
  const ExternalFrame& frame = terms.external;
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    if (frame.planes.at(p).stride != frame.info.row_bytes(p)) return false;
  }
  return true;
}

std::unique_ptr<Loan> lend_cl_mem(LoanTerms terms) {
  std::vector<cl::Buffer> buffers;
  for (const ExternalPlane& plane : planes_of(terms.external)) {
    const cl::Buffer& buffer = buffers.emplace_back(std::get<cl_mem>(plane.memory), true);
    if (buffer.getInfo<CL_MEM_CONTEXT>()() != terms.device->runtime().context()) {
      fail(Errc::invalid_argument, "the cl_mem belongs to another OpenCL context");
    }
    const bool input = terms.access == Access::read;
    if ((buffer.getInfo<CL_MEM_FLAGS>() & (input ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) != 0) {
      fail(Errc::invalid_argument,
           input ? "the input cl_mem is write-only" : "the output cl_mem is read-only");
    }
  }
  return lend_buffers(std::move(terms), buffers, false);
}

}  // namespace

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
} catch (const cl::Error& error) {
  throw to_error(error);
}

bool same_memory(const ExternalFrame& a, const ExternalFrame& b) {
  const auto start = [](const ExternalPlane& plane) -> std::pair<std::uintptr_t, std::size_t> {
    if (const auto* host = std::get_if<HostMemory>(&plane.memory)) {
      return {reinterpret_cast<std::uintptr_t>(host->data) + plane.offset, 0};
    }
    if (const auto* dma_buf = std::get_if<DmaBuf>(&plane.memory))
      return {dma_buf->fd, plane.offset};
    return {reinterpret_cast<std::uintptr_t>(std::get<cl_mem>(plane.memory)), plane.offset};
  };
  return start(a.planes[0]) == start(b.planes[0]);
}

std::shared_ptr<const void> retain(ExternalFrame& external) try {
  validate(external);
  const auto held = std::make_shared<std::vector<std::variant<UniqueFd, cl::Buffer>>>();
  for (ExternalPlane& plane : planes_of(external)) {
    if (auto* dma_buf = std::get_if<DmaBuf>(&plane.memory)) {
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
  std::shared_ptr<Device> device;
  std::shared_ptr<Statistics> statistics;
  Pool twins;
  DmaBufCache dma_bufs{};
  /// Kept until the next loan, so that its upload goes to another twin and overlaps the kernels.
  Frame last_twin{};

  std::unique_ptr<Loan> copy(LoanTerms terms) {
    last_twin = twins.acquire(terms.external.info);
    return lend_by_copy(std::move(terms), last_twin);
  }

  std::unique_ptr<Loan> lend_dma_buf(LoanTerms terms) {
    std::vector<std::shared_ptr<KnownDmaBuf>> known;
    std::vector<cl::Buffer> imports;
    for (const ExternalPlane& plane : planes_of(terms.external)) {
      known.push_back(dma_bufs.find(device->runtime(), std::get<DmaBuf>(plane.memory).fd));
      known.back()->await(terms.access);
      if (known.back()->imported()() != nullptr) imports.push_back(known.back()->imported());
    }
    if (imports.size() == known.size()) {
      ++statistics->imports;
      terms.held.assign(known.begin(), known.end());
      return lend_buffers(std::move(terms), imports,
                          device->info().dma_buf == DmaBufPath::khr_external_memory);
    }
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
};

Importer::Importer(const std::shared_ptr<Device>& device, std::shared_ptr<Statistics> statistics)
    : state_(new State{device, std::move(statistics), Pool(device)}) {}

Importer::~Importer() = default;

std::unique_ptr<Loan> Importer::borrow(const ExternalFrame& external, Access access,
                                       Completion done) try {
  validate(external);
  LoanTerms terms{.device = state_->device,
                  .statistics = state_->statistics,
                  .external = external,
                  .access = access,
                  .done = std::move(done)};
  const auto& memory = external.planes[0].memory;
  if (std::holds_alternative<DmaBuf>(memory)) return state_->lend_dma_buf(std::move(terms));
  if (std::holds_alternative<cl_mem>(memory)) return lend_cl_mem(std::move(terms));
  if (can_lend_in_place(state_->device->info(), terms)) return lend_in_place(std::move(terms));
  return state_->copy(std::move(terms));
} catch (const cl::Error& error) {
  throw to_error(error);
}

void Importer::forget() { state_->dma_bufs.clear(); }

}  // namespace clcam
