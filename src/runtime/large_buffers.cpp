#include "runtime/large_buffers.h"

#include <algorithm>

namespace tilewright {
namespace {

struct LargeBuffer : Buffer {
  std::vector<std::shared_ptr<Buffer>> pieces;
};

bool is_several(int64_t bytes, const Capabilities& caps) {
  return !caps.shared_buffers && bytes > piece_bytes(caps);
}

template <class Byte>
std::vector<Transfer<Byte>> split(const std::vector<Transfer<Byte>>& transfers,
                                  const Capabilities& caps) {
  std::vector<Transfer<Byte>> parts;
  for (auto [device, host] : transfers) {
    if (!is_several(device.buffer->bytes, caps)) {
      parts.push_back({device, host});
      continue;
    }
    const Region whole{device.buffer, 0, device.buffer->bytes};
    for (int64_t at = device.offset; !host.empty();) {
      Region part = piece_of(whole, static_cast<int>(at / piece_bytes(caps)), caps);
      part.offset += at % piece_bytes(caps);
      part.bytes -= at % piece_bytes(caps);
      const std::size_t bytes = std::min<std::size_t>(host.size(), part.bytes);
      parts.push_back({part, host.first(bytes)});
      host = host.subspan(bytes);
      at += part.bytes;
    }
  }
  return parts;
}

}  // namespace

int piece_count(const Dim& bytes, const Capabilities& caps) {
  int count = 1;
  while (bytes > count * piece_bytes(caps)) ++count;
  return count;
}

std::shared_ptr<Buffer> allocate_pieces(Gpu& gpu, int64_t bytes) {
  if (!is_several(bytes, gpu.capabilities())) return gpu.allocate(bytes);
  const int64_t most = piece_bytes(gpu.capabilities());
  auto buffer = std::make_shared<LargeBuffer>();
  buffer->bytes = bytes;
  for (int64_t left = bytes; left > 0; left -= most)
    buffer->pieces.push_back(gpu.allocate(std::min(left, most)));
  return buffer;
}

Region piece_of(const Region& whole, int index, const Capabilities& caps) {
  const int64_t start = index * piece_bytes(caps);
  const int64_t bytes = std::min(whole.bytes - start, piece_bytes(caps));
  if (!is_several(whole.buffer->bytes, caps)) return {whole.buffer, whole.offset + start, bytes};
  // It shares the ownership of the whole, whose memory is counted as one.
  return {
      {whole.buffer, static_cast<LargeBuffer&>(*whole.buffer).pieces.at(index).get()}, 0, bytes};
}

Job in_pieces(Job job, const Capabilities& caps) {
  job.uploads = split(job.uploads, caps);
  job.downloads = split(job.downloads, caps);
  return job;
}

}  // namespace tilewright
